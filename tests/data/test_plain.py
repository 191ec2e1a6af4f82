"""The short way to a small file's pixels gives what Pillow gives, or leaves the file to Pillow."""

import io
import os

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from cbirlab import data
from cbirlab.data import pixels
from cbirlab.data.decoding import UnreadableImage
from cbirlab.data.plain import read_plain


def exif(orientation, endian="<"):
    tags = Image.Exif()
    tags.endian, tags[0x010F], tags[0x0112] = endian, "a camera", orientation
    return tags


TURNED = exif(6)
WIDE_GAMUT = imagecodecs.cms_profile(
    "rgb",
    whitepoint=(0.31, 0.33, 1),
    primaries=(0.68, 0.32, 1, 0.27, 0.69, 1, 0.15, 0.06, 1),
    gamma=2.2,
)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PLAIN = {
    "JPEG": ("RGB", "JPEG", {}),
    "grey JPEG": ("L", "JPEG", {"quality": 5}),
    "full colour": ("RGB", "JPEG", {"subsampling": 0, "optimize": True, "comment": "made here"}),
    "restarts": ("RGB", "JPEG", {"subsampling": 1, "restart_marker_blocks": 2}),
    "upright": ("RGB", "JPEG", {"exif": exif(1), "xmp": b'<a tiff:Orientation="1"/>'}),
    "sRGB": ("RGB", "JPEG", {"exif": exif(1, ">"), "icc_profile": PROFILE}),
    "Adobe's RGB": ("RGB", "JPEG", {"keep_rgb": True}),
    "PNG": ("RGB", "PNG", {"dpi": (72, 72)}),
}
UNUSUAL = {
    "turned": ("RGB", "JPEG", {"exif": TURNED}),
    "turned, big-endian": ("RGB", "JPEG", {"exif": exif(3, ">")}),
    "turned by XMP": ("RGB", "JPEG", {"xmp": b"<tiff:Orientation>8</tiff:Orientation>"}),
    "profile": ("RGB", "JPEG", {"icc_profile": WIDE_GAMUT}),
    "CMYK": ("CMYK", "JPEG", {}),
    "progressive": ("RGB", "JPEG", {"progressive": True}),
    "turned PNG": ("RGB", "PNG", {"exif": TURNED}),
    "PNG with a profile": ("RGB", "PNG", {"icc_profile": PROFILE}),
    "clear colour": ("RGB", "PNG", {"transparency": (0, 0, 0)}),
    "alpha": ("RGBA", "PNG", {}),
}


def encoded(rng, mode, kind, options, shape=(37, 53)):
    file = io.BytesIO()
    picture = Image.fromarray(rng.integers(0, 256, (*shape, 3), np.uint8))
    picture.convert(mode).save(file, kind, **options)
    return file.getvalue()


def short_way(path, content, min_side=None):
    path.write_bytes(content)
    handle = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        return read_plain(handle, min_side)
    finally:
        os.close(handle)


def outcome(source):
    try:
        return data.read_image(source).tobytes()
    except UnreadableImage as error:
        return error.reason


@pytest.mark.parametrize("shape", [(1, 1), (37, 53), (400, 500)])
@pytest.mark.parametrize("case", PLAIN)
def test_a_plain_file_gives_pillows_pixels(case, shape, rng, tmp_path):
    content = encoded(rng, *PLAIN[case], shape)
    found = short_way(tmp_path / "file", content)
    np.testing.assert_array_equal(found, Image.open(io.BytesIO(content)).convert("RGB"))
    assert found.flags.carray


@pytest.mark.parametrize("case", UNUSUAL)
def test_any_other_file_is_left_to_pillow(case, rng, tmp_path):
    assert short_way(tmp_path / "file", encoded(rng, *UNUSUAL[case])) is None


@pytest.mark.parametrize("case", ["JPEG", "PNG"])
def test_a_file_that_should_be_reduced_is_left_to_pillow(case, rng, tmp_path):
    content = encoded(rng, *PLAIN[case], (38, 60))
    assert short_way(tmp_path / "file", content, min_side=19) is None
    assert short_way(tmp_path / "file", content, min_side=20).shape == (38, 60, 3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", PLAIN)
def test_a_damaged_file_gets_the_verdict_of_pillow_alone(case, rng, tmp_path, capfd):
    whole, path = encoded(rng, *PLAIN[case]), tmp_path / "file"
    for trial in range(150):
        content, at = bytearray(whole), rng.integers(len(whole))
        if trial % 3 == 0:
            content[at] = rng.choice([0xFF, rng.integers(256)])
        else:
            del content[at : len(whole) if trial % 3 == 1 else at + rng.integers(1, 200)]
        path.write_bytes(content)
        # A stream never takes the short way.
        assert outcome(path) == outcome(io.BytesIO(content)), (trial, at)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (8, 5), (3, 40)])
def test_an_image_becomes_an_array_band_by_band(shape, rng, monkeypatch):
    monkeypatch.setattr(pixels, "_PIXELS_IN_A_BAND", 20)
    array = rng.integers(0, 256, (*shape, 3), np.uint8)
    np.testing.assert_array_equal(pixels.to_array(Image.fromarray(array)), array)
