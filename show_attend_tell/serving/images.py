"""A file's bytes → upright RGB, in TensorFlow ops: the graph's twin of `photos/reading.py`."""

import functools
from collections.abc import Callable

import tensorflow as tf

from ..datasets.photos.transparency import DARK, LIGHT, WHITE
from ..encoders.resizing import resized
from . import headers
from .headers import Bytes, Header, among


def load_image(content: tf.Tensor, size: int, max_pixels: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The photo resized to a square and "", or a black square and what is wrong."""
    file = Bytes(content)

    def refuse(reason: tf.Tensor | str) -> tuple:
        return tf.zeros([1, 1, 3], tf.uint8), 1, reason

    def reader(name: str, read_header: Callable, decode: Callable) -> Callable:
        def read() -> tuple:
            header = read_header(file)
            problem = _problem(name, header, max_pixels)
            return tf.cond(
                problem == "",
                lambda: (decode(file), header.orientation, ""),
                lambda: refuse(problem),
            )

        return read

    def has(magic: bytes, offset: int = 0) -> tf.Tensor:
        return tf.strings.substr(content + " " * offset, offset, len(magic)) == magic

    cases = [
        (content == "", lambda: refuse("the image is empty")),
        (has(b"\xff\xd8\xff"), reader("JPEG", headers.jpeg_header, _decode_jpeg)),
        (has(b"\x89PNG\r\n\x1a\n"), reader("PNG", headers.png_header, _decode_png)),
        (has(b"GIF87a") | has(b"GIF89a"), reader("GIF", headers.gif_header, _decode_gif)),
        (has(b"RIFF") & has(b"WEBP", 8), reader("WebP", headers.webp_header, _decode_webp)),
    ]
    pixels, orientation, problem = tf.case(
        cases, lambda: refuse("not a JPEG, PNG, GIF or WebP image")
    )
    return _upright(resized(_opaque(pixels), size), orientation), problem


def _problem(name: str, header: Header, max_pixels: int) -> tf.Tensor:
    pixels = tf.cast(header.width, tf.float64) * tf.cast(header.height, tf.float64)
    problem = tf.constant("")
    for found, reason in (  # the last that applies is given
        (
            header.unsupported,
            f"this kind of {name} (animated, 12-bit or lossless) is not supported",
        ),
        (tf.minimum(header.width, header.height) <= 0, f"the {name}'s header is damaged"),
        (~header.whole, f"the {name} is cut off"),
        (pixels > max_pixels, f"the image has more than {max_pixels:,} pixels"),
    ):
        problem = tf.where(found, reason, problem)
    return problem


def _decode_jpeg(file: Bytes) -> tf.Tensor:
    # Only this DCT gives Pillow's pixels. Recovery keeps damage inside a scan from being an error.
    return tf.io.decode_jpeg(
        file.content,
        channels=3,
        dct_method="INTEGER_ACCURATE",
        try_recover_truncated=True,
        acceptable_fraction=0.0,
    )


def _decode_png(file: Bytes) -> tf.Tensor:
    # Asked for an alpha that a 1, 2 or 4-bit file lacks, TensorFlow makes it nearly transparent.
    return tf.cond(
        (file[25] >= 4) | (file.find(b"tRNS") < file.find(b"IDAT")),
        lambda: tf.io.decode_png(file.content, channels=4),
        lambda: tf.io.decode_png(file.content, channels=3),
    )


def _decode_webp(file: Bytes) -> tf.Tensor:
    # DecodeImage is an old op, so a server that knows no WebP still loads the model.
    return tf.io.decode_image(file.content, expand_animations=False)


def _decode_gif(file: Bytes) -> tf.Tensor:
    """The first frame. TensorFlow draws its clear colour black, and gives no alpha.

    So it is decoded again with that colour white and solid. The pixels that differ are clear.
    """
    decode = functools.partial(tf.io.decode_image, channels=3, expand_animations=False)
    rgb, start = decode(file.content), 13 + headers.palette_bytes(file[10])
    flags = file.find(b"\x21\xf9\x04", start) + 3  # of the frame's control block
    color = 13 + 3 * file[flags + 3]
    is_clear = (flags + 4 < file.find(b",\0\0\0\0", start)) & (file[flags] % 2 == 1)

    def with_alpha() -> tf.Tensor:
        starts, ends = tf.stack([0, color + 3, flags + 1]), tf.stack([color, flags, file.size])
        head, middle, rest = tf.unstack(tf.strings.substr(file.content, starts, ends - starts))
        white = decode(head + b"\xff\xff\xff" + middle + b"\0" + rest)
        return tf.concat([rgb, 255 - (white - rgb)[..., :1]], axis=-1)

    return tf.cond(is_clear & (color < start), with_alpha, lambda: rgb)


def _opaque(pixels: tf.Tensor) -> tf.Tensor:
    """RGB or RGBA → RGB, on the background that `photos/transparency.py` chooses."""
    rgb, alpha = pixels[..., :3], pixels[..., 3:]

    def blended() -> tf.Tensor:
        solid, light = alpha > tf.reduce_max(alpha) // 2, tf.reduce_min(rgb, -1, True) >= LIGHT
        outline = solid & ~(tf.roll(solid, 1, axis=1) & tf.roll(solid, -1, axis=1))
        count = tf.math.count_nonzero
        is_lost = (
            (count(solid) <= 9 * count(~solid))
            & (3 * count(light & outline) > count(outline))
            & (5 * count(light & solid) > count(solid))
        )
        background = tf.where(is_lost, DARK, WHITE)
        ink = (tf.cast(rgb, tf.int32) - background) * tf.cast(alpha, tf.int32)
        return tf.cast(background + (ink + 127) // 255, tf.uint8)

    # With no alpha, the least of none is 255 too.
    opaque = tf.cond(tf.reduce_min(alpha) == 255, lambda: rgb, blended)
    return tf.ensure_shape(opaque, [None, None, 3])


def _upright(square: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    """Turning a photo and squashing it commute, and the square is far the cheaper to turn."""
    turned = tf.transpose(square, tf.where(among(orientation, 5, 6, 7, 8), [1, 0, 2], [0, 1, 2]))
    mirrored_axes = tf.where([among(orientation, 3, 4, 7, 8), among(orientation, 2, 3, 6, 7)])
    return tf.ensure_shape(tf.reverse(turned, mirrored_axes[:, 0]), square.shape)
