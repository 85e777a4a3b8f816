"""Small photos, as files and as folders."""

import io

import pillow_heif
from PIL import Image, PngImagePlugin

from show_attend_tell import sample_photos


def small_photo(index=0):
    return Image.open(sample_photos()[index]).convert("RGB").resize((60, 40))


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def heif(image, **options):
    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, **options)
    return file.getvalue()


def png_with_xmp(image, xmp, **options):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", xmp, **options)
    return encoded(image, "PNG", pnginfo=chunks)


def stored_turned(image, orientation):
    """The pixels that a camera stores for the upright `image`, and the EXIF that says so."""
    turns = Image.Transpose
    undo = [None, turns.FLIP_LEFT_RIGHT, turns.ROTATE_180, turns.FLIP_TOP_BOTTOM]
    undo += [turns.TRANSPOSE, turns.ROTATE_90, turns.TRANSVERSE, turns.ROTATE_270]
    exif = Image.Exif()
    exif[0x0112] = orientation
    return (image if orientation == 1 else image.transpose(undo[orientation - 1])), exif


def write_photo_folder(shapes, folder):
    """A shapes set as a user would have it: PNG files and a CSV."""
    folder.mkdir()
    lines = ["image,caption,split"]
    for split, examples in shapes.splits.items():
        for example in examples:
            (folder / example.image).write_bytes(example.photo)
            lines.append(f"{example.image},{example.captions[0]},{split}")
    (folder / "captions.csv").write_text("\n".join(lines))
    return folder
