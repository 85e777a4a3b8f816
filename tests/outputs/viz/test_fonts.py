import io

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image

from show_attend_tell import Caption
from show_attend_tell.outputs.viz import fonts
from show_attend_tell.outputs.viz.attention import attention_sheet
from tests.helpers.photos import encoded, small_photo


def write_font(path, letter):
    """A font whose one letter is a solid block."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for point in ((0, 800), (1000, 800), (1000, 0)):
        pen.lineTo(point)
    pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "block"])
    font.setupCharacterMap({ord(letter): "block"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "block"], (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Blocks", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(path)
    return str(path)


def caption_of(word):
    one, alphas = np.ones(1), np.full((1, 1, 14, 14), 1 / 196)
    return Caption([word], 0.0, alphas, one, one, "", encoded(small_photo(), "JPEG"))


def ink_in_the_title(word):
    file = io.BytesIO()
    caption_of(word).plot().savefig(file)
    return (np.asarray(Image.open(file).convert("L"))[:22] < 30).sum()


def test_an_installed_font_draws_the_letters_and_a_missing_one_is_named(tmp_path, monkeypatch):
    installed = [str(tmp_path / "gone.ttf"), write_font(tmp_path / "blocks.ttf", "犬")]
    monkeypatch.setattr(fonts, "_installed", lambda: installed)
    with pytest.warns(UserWarning, match="apt install fonts-noto-cjk") as warned:
        boxes = ink_in_the_title("猫猫")
    assert len(warned) == 1
    assert ink_in_the_title("犬犬") > max(2 * boxes, 300)
    assert (attention_sheet(caption_of("犬犬")) == 255).all(axis=-1).sum() > 150
