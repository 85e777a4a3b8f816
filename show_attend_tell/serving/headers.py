"""Reading image files' headers in TensorFlow ops.

A decoder that meets a bad file fails its whole batch, and a graph cannot catch errors. So each
file's size, wholeness and orientation are read from its bytes first.
"""

from typing import NamedTuple

import tensorflow as tf

_MAX_JPEG_SEGMENTS = 4096
_ORIENTATION_TAG = 0x0112
_XMP_ORIENTATIONS = (b'tiff:Orientation="', b"tiff:Orientation>")


class Header(NamedTuple):
    width: tf.Tensor  # not positive if the header is damaged
    height: tf.Tensor
    whole: tf.Tensor  # False if the file is cut off
    orientation: tf.Tensor | int = 1  # EXIF's: 2 to 8 turn or mirror the photo
    unsupported: tf.Tensor | bool = False


class Bytes:
    """A file's bytes. Reading outside them gives the nearest byte, and never an error."""

    def __init__(self, content: tf.Tensor) -> None:
        self.content = content
        self.values = tf.io.decode_raw(content, tf.uint8)
        self.size = tf.size(self.values)

    def __getitem__(self, offsets: tf.Tensor | int) -> tf.Tensor:
        inside = tf.clip_by_value(offsets, 0, self.size - 1)
        return tf.cast(tf.gather(self.values, inside), tf.int32)

    def number(
        self, offset: tf.Tensor | int, size: int, little: tf.Tensor | bool = False
    ) -> tf.Tensor:
        """The integer at each offset. From 2³¹ on, it comes out negative."""
        rising = [256**i for i in range(size)]
        digits = self[tf.expand_dims(offset, -1) + tf.range(size)]
        return tf.reduce_sum(digits * tf.where(little, rising, rising[::-1]), axis=-1)

    def has(self, offset: tf.Tensor | int, text: bytes) -> tf.Tensor:
        return tf.reduce_all(self[offset + tf.range(len(text))] == list(text))

    def find(self, text: bytes, start: tf.Tensor | int = 0) -> tf.Tensor:
        """Where `text` first is, from `start` on; the file's size if it is nowhere."""
        start = tf.minimum(start, self.size)
        rest = tf.strings.substr(self.content, start, self.size)
        before = tf.compat.v1.strings.split([rest], text, maxsplit=1).values[0]
        return start + tf.strings.length(before)


def jpeg_header(file: Bytes) -> Header:
    """Walks the segments up to the first scan, which steps over any thumbnail inside them."""

    def before_scan(offset: tf.Tensor, *_: tf.Tensor) -> tf.Tensor:
        return (offset < file.size) & (file[offset + 1] != 0xDA)

    def next_segment(offset: tf.Tensor, frame: tf.Tensor, exif: tf.Tensor) -> tuple:
        marker = tf.where(file[offset] == 0xFF, file[offset + 1], 0)
        is_frame = (marker // 16 == 0xC) & ~among(marker, 0xC4, 0xC8, 0xCC)
        is_exif = (marker == 0xE1) & file.has(offset + 4, b"Exif\0\0")
        return (
            offset + tf.where(among(marker, 0, 0xFF), 1, 2 + file.number(offset + 2, 2)),
            tf.where(is_frame & (frame == 0), offset, frame),
            tf.where(is_exif & (exif == 0), offset + 10, exif),
        )

    scan, frame, exif = tf.while_loop(
        before_scan, next_segment, (2, 0, 0), maximum_iterations=_MAX_JPEG_SEGMENTS
    )
    return Header(
        width=tf.where((frame > 0) & file.has(scan, b"\xff\xda"), file.number(frame + 7, 2), 0),
        height=file.number(frame + 5, 2),
        whole=file.find(b"\xff\xd9", scan) < file.size,
        orientation=_orientation(file, exif, scan),
        # It must be baseline or progressive, with 8 bits, in grey, RGB or CMYK.
        unsupported=(file[frame + 1] > 0xC2)
        | (file[frame + 4] != 8)
        | ~among(file[frame + 9], 1, 3, 4),
    )


def png_header(file: Bytes) -> Header:
    return Header(
        width=tf.where(file.has(12, b"IHDR"), file.number(16, 4), 0),
        height=file.number(20, 4),
        whole=file.find(b"IEND\xaeB`\x82") < file.size,
        orientation=_orientation(file, file.find(b"eXIf") + 4, file.size),
    )


def gif_header(file: Bytes) -> Header:
    """Walks the blocks up to the trailer. Whatever follows that is no part of the picture."""

    def is_block(offset: tf.Tensor) -> tf.Tensor:
        return (offset < file.size) & among(file[offset], *b",!")

    def next_block(offset: tf.Tensor) -> list[tf.Tensor]:
        data = offset + tf.where(file.has(offset, b","), 11 + palette_bytes(file[offset + 9]), 2)
        [end] = tf.while_loop(
            lambda at: (at < file.size) & (file[at] > 0), lambda at: [at + 1 + file[at]], [data]
        )
        return [end + 1]

    first = 13 + palette_bytes(file[10])
    [trailer] = tf.while_loop(is_block, next_block, [first])
    whole = (first < trailer) & (trailer < file.size) & file.has(trailer, b";")
    return Header(file.number(6, 2, True), file.number(8, 2, True), whole)


def webp_header(file: Bytes) -> Header:
    axes = tf.range(2)
    sides = {  # of the lossy, the lossless and the extended kind
        b"VP8 ": file.number(26 + 2 * axes, 2, True) % 2**14,
        b"VP8L": file.number(21, 4, True) // 2 ** (14 * axes) % 2**14 + 1,
        b"VP8X": file.number(24 + 3 * axes, 3, True) + 1,
    }
    width, height = tf.unstack(sum(tf.where(file.has(12, k), x, 0) for k, x in sides.items()))
    exif, length = file.find(b"EXIF") + 8, file.number(4, 4, True)
    exif += tf.where(file.has(exif, b"Exif\0\0"), 6, 0)
    whole = (length >= 0) & (length <= file.size - 8)
    animated = file.has(12, b"VP8X") & (file[20] // 2 % 2 == 1)
    return Header(width, height, whole, _orientation(file, exif, file.size), animated)


def palette_bytes(flags: tf.Tensor) -> tf.Tensor:
    """The length of the GIF palette that these flags announce."""
    return flags // 128 * 3 * 2 ** (flags % 8 + 1)


def among(x: tf.Tensor, *values: int) -> tf.Tensor:
    return tf.reduce_any(tf.equal(x, values))


def _orientation(file: Bytes, tiff: tf.Tensor, end: tf.Tensor) -> tf.Tensor:
    """The orientation in the TIFF structure at `tiff`, or else in XMP before `end`, or else 1."""
    little = file.has(tiff, b"II*\0")
    directory = tiff + file.number(tiff + 4, 4, little)
    count = tf.where(little | file.has(tiff, b"MM\0*"), file.number(directory, 2, little), 0)
    entries = directory + 2 + 12 * tf.range(count)
    in_exif = file.number(entries + 8, 2, little)[
        file.number(entries, 2, little) == _ORIENTATION_TAG
    ]
    digit = tf.minimum(*(file.find(name) + len(name) for name in _XMP_ORIENTATIONS))
    in_xmp = tf.where(digit < end, file[digit] - ord("0"), 1)
    return tf.concat([in_exif, [in_xmp]], axis=0)[0]
