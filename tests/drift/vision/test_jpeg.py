import io
import random
import sys
import tempfile
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from drift.vision import jpeg_cases
from drift.vision.jpeg_cases import checksum, checksums
from PIL import Image
from torch.utils.data import DataLoader

import compat
from compat.drift.vision import pillow_jpeg

RECORDED = jpeg_cases.read()
CONTENT, OLD = RECORDED["4:2:0"][0], RECORDED["4:2:0"][1]["None"]


@pytest.fixture(autouse=True)
def _find_the_decoder_anew():
    pillow_jpeg._decoder.cache_clear()
    yield
    pillow_jpeg._decoder.cache_clear()


def checksum_of(content):
    return checksum(io.BytesIO(content))


@pytest.mark.parametrize("torch", ["1.2", "1.10"])
def test_gives_the_old_pixels_without_a_warning(torch):
    compat.install("1.5.10", torch=torch)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert {name: (content, checksums(content)) for name, (content, _) in RECORDED.items()} == RECORDED


def test_a_later_pillow_and_undoing_give_todays_pixels():
    todays = checksum_of(CONTENT)
    assert todays != OLD
    compat.install("1.5.10", torch="1.11")
    assert checksum_of(CONTENT) == todays
    compat.install("1.5.10", torch="1.10")
    compat.uninstall()
    assert checksum_of(CONTENT) == todays


def test_a_path_is_decoded_when_loaded_and_then_closed():
    compat.install("0.9.0")
    Path("a.jpg").write_bytes(CONTENT)
    image = Image.open("a.jpg")
    file = image.fp
    assert pillow_jpeg._decoder.cache_info().currsize == 0
    pixels = image.load()
    assert file.closed
    assert zlib.crc32(bytes(level for y in range(21) for x in range(35) for level in pixels[x, y])) == OLD


def test_damaged_files_raise_what_pillow_raises():
    def error_of(content):
        try:
            checksum_of(content)
        except OSError as error:
            return type(error), str(error).partition("<")[0]
        return None

    draw = random.Random(0)
    damaged = [CONTENT[:end] for end in range(0, len(CONTENT), 40)]
    for content in CONTENT, RECORDED["progressive"][0]:
        damaged += [content[:at] + draw.randbytes(1) + content[at + 1 :] for at in range(170, len(content), 3)]
    todays = list(map(error_of, damaged))
    assert 20 < todays.count(None) < len(todays) - 20
    compat.install("0.9.0")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert list(map(error_of, damaged)) == todays


def test_threads_get_the_old_pixels():
    compat.install("0.9.0")
    files = [*RECORDED.values()] * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(checksum_of, (content for content, _ in files))) == [sums["None"] for _, sums in files]


@pytest.mark.slow
def test_forked_workers_get_the_old_pixels():
    compat.install("0.9.0")
    loader = DataLoader([CONTENT] * 4, None, collate_fn=checksum_of, num_workers=2, multiprocessing_context="fork")
    assert [*loader, checksum_of(CONTENT), *loader] == [OLD] * 9


def test_jpeglibs_own_choice_of_version_stays():
    import jpeglib

    compat.install("0.9.0")
    with jpeglib.version("8d"):
        assert checksum_of(CONTENT) == OLD
        assert jpeglib.version.get() == "8d"


@pytest.mark.parametrize(
    ("said", "spoil"),
    [
        ("run `lightning-compat setup`", lambda patch: patch.setitem(sys.modules, "jpeglib", None)),
        ("run `lightning-compat setup`", lambda patch: patch.setattr("jpeglib.__version__", "0.14.0")),
        ("convert the files", lambda patch: patch.setattr(tempfile, "tempdir", "no such folder")),
    ],
)
def test_where_it_cannot_decode_it_warns_and_gives_todays_pixels(said, spoil, monkeypatch):
    todays = checksum_of(CONTENT)
    compat.install("0.9.0")
    spoil(monkeypatch)
    with pytest.warns(UserWarning, match=said):
        assert checksum_of(CONTENT) == todays


def test_compressing_colours_in_memory_is_warned_of():
    compat.install("0.9.0")
    picture = Image.new("RGB", (8, 8))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        picture.save("a.jpg")
        picture.save(io.BytesIO(), "PNG")
        picture.convert("L").save(io.BytesIO(), "JPEG")
    with pytest.warns(compat.diagnostics.ReleaseDifferenceWarning, match="compressed JPEG"):
        picture.save(io.BytesIO(), format="jpeg")
