"""From any orientation, depth, colour space and kind of transparency to plain 8-bit sRGB."""

import functools
import io
import itertools
from typing import Any

import numpy as np
from PIL import ExifTags, Image

MAX_PIXELS = 250_000_000
_PIXELS_IN_A_BAND = 2**18

# What undoes each EXIF orientation; 1 is upright already.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def check_size(width: int, height: int) -> None:
    """Refuse a picture past the limit, before any pixel is decoded."""
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


def to_rgb_array(image: Image.Image, min_side: int | None = None) -> np.ndarray:
    """Decode an opened image to uint8 (H, W, 3), reduced as `min_side` allows."""
    key = _transparent_colour(image)
    image.load()
    # Loading turns a TIFF upright and drops its tag, so ask only now.
    turn = _UPRIGHT.get(_orientation(image))
    profile = image.info.get("icc_profile")

    image = _in_plain_mode(image, key)
    if turn is not None:
        image = image.transpose(turn)
    if (factor := reduction(image.size, min_side)) > 1:
        image = image.reduce(factor)
    if image.mode in ("LA", "RGBA"):
        colours = _in_srgb(image.convert(image.mode[:-1]), profile)
        white = Image.new("RGB", image.size, "white")
        return to_array(Image.composite(colours, white, image.getchannel("A")))
    return to_array(_in_srgb(image, profile))


def to_array(image: Image.Image) -> np.ndarray:
    """`np.array` of an RGB image, which would keep the interpreter lock for three whole copies."""
    width, height = image.size
    pixels = np.empty((height, width, 3), np.uint8)
    # Pillow keeps four bytes a pixel. It pastes a band at a time into memory that NumPy can see.
    rows = min(height, -(-_PIXELS_IN_A_BAND // width))
    band = np.empty((rows * width, 4), np.uint8)
    canvas = Image.core.map_buffer(band, (width, rows), "raw", 0, ("RGBX", 0, 1))
    for top in range(0, height, rows):
        canvas.paste(image.im, (0, -top, width, height - top))
        target = pixels[top : top + rows].reshape(-1, 3)
        # A plain assignment would loop over the three channels innermost, which is far slower.
        np.positive(band[: len(target), :3], out=target, order="F")
    return pixels


def reduction(size: tuple[int, ...], min_side: int | None) -> int:
    """The largest power of two that divides the sides down to no less than `min_side`."""
    times = int(min(size) // min_side) if min_side else 1
    return 1 << max(times.bit_length() - 1, 0)


def to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Deep or floating-point samples as uint8.

    Floats within 0 to 1 are scaled by 255. Whole numbers from 0 to 65,535 are taken to have 8, 12
    or 16 bits, the fewest that hold the largest, because instruments save 12 bits in 16-bit files.
    Anything else is stretched from its least value to its greatest. NaN is black.

    >>> to_eight_bits(np.array([0, 2048, 4095])), to_eight_bits(np.array([-3.0, 0.0, 1.0]))
    (array([  0, 128, 255], dtype=uint8), array([  0, 191, 255], dtype=uint8))
    """
    is_float = values.dtype.kind == "f"
    finite = values[np.isfinite(values)] if is_float else values
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if is_float and low >= 0 and high <= 1:
        low, high = 0, 1
    elif low >= 0 and high <= 65535 and (not is_float or not np.any(finite % 1)):
        low, high = 0, next(white for white in (255, 4095, 65535) if high <= white)
    # float32 cannot tell large 32-bit numbers apart.
    real = np.promote_types(values.dtype, np.float32).type
    scale = real(255 / ((high - low) or 1))
    levels = values.astype(real)
    levels *= scale
    levels -= real(low) * scale
    np.nan_to_num(levels, copy=False).clip(0, 255, out=levels)
    return np.rint(levels, out=levels).astype(np.uint8)


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    # Broken metadata fails in many ways, and none of them harms the pixels.
    except Exception:
        return 1


def _transparent_colour(image: Image.Image) -> Any:
    """The colour or palette entries marked as clear, on the scale of the decoded pixels.

    Pillow brings a PNG's pixels to 8 bits but leaves this key at the file's own depth.
    """
    key = image.info.get("transparency")
    if key is None or not getattr(image, "tile", None):
        return key
    stored_as = image.tile[0].args  # type: ignore[attr-defined]
    if stored_as == "RGB;16B":
        return tuple(channel >> 8 for channel in key)
    if stored_as in ("L;2", "L;4"):
        white = 3 if stored_as == "L;2" else 15
        return (key & white) * 255 // white
    return key


def _in_plain_mode(image: Image.Image, key: Any) -> Image.Image:
    """The image as 8-bit L, LA, RGB, RGBA or CMYK."""
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        grey = to_eight_bits(values)
        # Pillow honours a TIFF's "zero is white" only up to 8 bits.
        if getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0:
            grey = 255 - grey
        if key is not None:
            grey[values == key] = 255
        return Image.fromarray(grey)
    if key is not None:
        image = image.copy()
        image.info["transparency"] = key
    is_grey = image.mode in ("1", "L", "LA", "La")
    if image.has_transparency_data:
        mode = "LA" if is_grey else "RGBA"
    else:
        mode = "L" if is_grey else "CMYK" if image.mode == "CMYK" else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = transform_to_srgb(profile, image.mode) if isinstance(profile, bytes) else None
    if transform is not None:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@functools.lru_cache(maxsize=32)
def transform_to_srgb(profile: bytes, mode: str) -> Any:
    """A colour transform; None if the profile is sRGB by any name, broken or for another mode."""
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
    colours = np.array([list(itertools.product(range(0, 256, 15), repeat=3))], np.uint8)
    probe = Image.fromarray(colours).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None
