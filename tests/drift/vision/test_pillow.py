import warnings

import numpy as np
import pytest
from drift.vision.pillow_cases import drawn, reopened
from drift.vision.recording import picture
from PIL import Image, ImageDraw, ImageFont

import compat
from compat import drift
from compat.releases import find_release
from compat.releases.libraries.pinned import set_pins


def test_a_tall_image_is_resized_in_width_first():
    """The sum is that of Pillow 9.5."""
    compat.install("1.7.7")
    pixels = np.random.RandomState(0).randint(0, 255, (30, 18, 3)).astype("uint8")
    assert np.asarray(Image.fromarray(pixels).resize((16, 16), Image.BILINEAR)).sum(dtype="int64") == 96117


def test_the_projects_own_pin_counts_before_its_torch():
    set_pins({"pillow": "6.2.2"})
    drift.apply(find_release("1.5.10"))
    try:
        assert picture().resize((5, 5)) == picture().resize((5, 5), Image.NEAREST)
    finally:
        drift.undo()
        set_pins({})


@pytest.mark.parametrize(
    ("said", "last", "call"),
    [
        ("decoded JPEG", 10, lambda: reopened(picture("L", 90, 90), "JPEG").thumbnail((9, 9))),
        ("dithered", 11, lambda: picture().convert("P")),
        ("BOX filter", 3, lambda: picture().resize((4, 6), Image.BOX)),
        ("edge of this shape", 6, lambda: drawn(picture(), "ellipse", (1, 1, 9, 9))),
    ],
)
def test_what_cannot_be_restored_warns_once_and_only_where_it_differs(said, last, call):
    for minor, count in (last, 1), (last + 1, 0):
        compat.install("0.9.0", torch=f"1.{minor}")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            call()
            call()
        assert sum(said in str(each.message) for each in caught) == count


def test_a_polygon_warns():
    compat.install("0.9.0")
    with pytest.warns(UserWarning, match="edge of this shape"):
        drawn(picture(), "polygon", (1, 1, 9, 2, 4, 12), fill=1)


def test_a_scalable_font_is_measured_from_the_origin():
    compat.install("0.9.0")
    font = ImageFont.load_default(20)
    page = Image.new("L", (80, 80))
    ImageDraw.Draw(page).text((0, 0), "gA", 255, font)
    width, height = font.getsize("gA")
    assert (width, height) == pytest.approx(page.getbbox()[2:], abs=1)
    assert font.getoffset("gA")[1] == page.getbbox()[1]
    assert ImageDraw.Draw(page).textsize("gA", font, stroke_width=1) == (width + 2, height + 2)


def test_other_errors_stay():
    compat.install("0.9.0")
    with pytest.raises(ValueError, match="color"):
        drawn(picture(), "rectangle", (1, 1, 2, 2), fill="no such color")
    with pytest.raises(TypeError):
        Image.fromarray(np.zeros((2, 2, 3), "float64"))
