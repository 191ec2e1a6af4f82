"""Reading one picture, from a file or from memory, as upright 8-bit sRGB."""

import errno
import functools
import io
import logging
import os
import warnings
from contextlib import suppress
from numbers import Integral
from pathlib import PurePath
from typing import IO, Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from cbirlab._support.checks import CbirlabError
from cbirlab.data import formats, memory
from cbirlab.data.jpeg import with_end_marker
from cbirlab.data.pixels import MAX_PIXELS, check_size, reduction, to_eight_bits, to_rgb_array
from cbirlab.data.plain import read_plain

# `os.PathLike` is slow to test for, so the usual kinds go first.
_PATH = (str, PurePath, os.PathLike)
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_BYTE = np.dtype(np.uint8)
# Each piece that a decoder is given costs two waits for the interpreter lock.
_PIECE_OF_JPEG = 2**23
_TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels, the limit; save a smaller copy"

# Pillow's own limit, which is process-wide, would refuse what a 200-megapixel phone takes.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
# The C library keeps freed blocks of up to 32 MB for the thread that used them, so with Pillow's
# usual 16 MB each thread would go on holding a whole huge picture.
Image.core.set_block_size(max(Image.core.get_block_size(), 64 * 2**20))
# These name no file. Faulty metadata changes no pixel, and a huge image gets our own refusal.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Jpeg|Tiff)ImagePlugin")
warnings.filterwarnings("ignore", f".*limit of {MAX_PIXELS} ", Image.DecompressionBombWarning)
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class UnreadableImage(CbirlabError):
    """A file that gives no picture. `reason` says why, without naming the file."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"Cannot read {self.name}: {self.reason}."


def read_image(path: str | os.PathLike[str] | IO[bytes], min_side: int | None = None) -> np.ndarray:
    """The picture in a file as uint8 (H, W, 3): upright, in sRGB, with transparency on white.

    `path` may also be a binary file object, such as an upload. The format is told by the content,
    and an animation gives its first frame. With `min_side`, a large picture is halved for as long
    as its shorter side stays at least that many pixels, which makes a JPEG much faster to decode.
    """
    _check_min_side(min_side)
    if not isinstance(path, _PATH):
        if isinstance(path, io.TextIOBase) or not hasattr(path, "read"):
            raise CbirlabError(f"Expected a path or a file opened with 'rb', not {path!r:.60}.")
        stream = path if path.seekable() else io.BytesIO(path.read())
        return _decode(stream, str(getattr(path, "name", "the image")), min_side)
    name = path if type(path) is str and path[:1] != "~" else os.path.expanduser(path)
    try:
        # `open` makes several more calls to the system, and waits for the lock after each.
        handle = os.open(name, _READING)
        try:
            if (pixels := read_plain(handle, min_side)) is not None:
                return pixels
            with open(name, "rb", opener=lambda *_: os.dup(handle)) as file:
                return _decode(file, name, min_side)
        finally:
            os.close(handle)
    except OSError as error:
        raise UnreadableImage(name, describe_os_error(error)) from error


def as_rgb(image: Any, min_side: int | None = None) -> np.ndarray:
    """A C-contiguous uint8 (H, W, 3) array from a path, a file object, a PIL image or an array.

    An array is (H, W), or has 1 to 4 channels last: grey or RGB, with or without alpha. Floats run
    from 0 to 1, uint16 is read as in a 16-bit file, and other integers run from 0 to 255.
    """
    # Every step of a descriptor asks again, so an array that is ready is told first.
    if type(image) is np.ndarray and image.dtype is _BYTE and image.ndim == 3:
        height, width, channels = image.shape
        stays = min_side is None or (type(min_side) is int and min(height, width) < 2 * min_side)
        if stays and channels == 3 and height and width and image.flags.carray:
            return image
    if isinstance(image, _PATH) or hasattr(image, "read"):
        return read_image(image, min_side)
    if isinstance(image, bytes | bytearray | memoryview):
        return read_image(io.BytesIO(image), min_side)
    _check_min_side(min_side)
    if not isinstance(image, Image.Image):
        array = _checked_array(image)
        if array.shape[2:] == (3,) and reduction(array.shape[:2], min_side) == 1:
            return np.require(array, requirements=["C", "W"])
        image = Image.fromarray(array)
    return to_rgb_array(image, min_side)


def describe_os_error(error: OSError) -> str:
    """The operating system's complaint, as a reason that names no file."""
    return (error.strerror or str(error)).lower()


def _decode(file: IO[bytes], name: str, min_side: int | None) -> np.ndarray:
    try:
        with memory.holding_pictures():
            with suppress(MemoryError):
                return _pixels(file, min_side)
            # What other threads hold must not decide whether a file can be read.
            with memory.alone():
                return _pixels(file, min_side)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableImage(name, _TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(name, _why_unidentified(file)) from error
    except MemoryError as error:
        raise UnreadableImage(name, "there is not enough memory to decode it") from error
    # Decoders signal damage with OSError, SyntaxError, EOFError, struct.error and more.
    except Exception as error:
        is_the_disk = isinstance(error, OSError) and error.errno == errno.EIO
        reason = "the disk failed to read it" if is_the_disk else "it is truncated or damaged"
        raise UnreadableImage(name, reason) from error


def _pixels(file: IO[bytes], min_side: int | None) -> np.ndarray:
    file.seek(0)
    start = file.read(16)
    if formats.JPEG_XL_SIGNATURE.match(start):
        from cbirlab.data.jpeg_xl import read_jpeg_xl

        return to_rgb_array(read_jpeg_xl(file), min_side)
    if _is_raw(file, start):
        from cbirlab.data.raw import open_raw

        return _jpeg_pixels(open_raw(file), min_side)
    if formats.TIFF_SIGNATURE.match(start):
        from cbirlab.data.tiff import read_tiff

        if tiff := read_tiff(file):
            return to_rgb_array(tiff, min_side)
    with open_picture(file) as image:
        check_size(*image.size)
        whole = image.width * image.height * memory.BYTES_PER_PIXEL
        # A HEIC's draft is its embedded thumbnail, which may be older than the picture.
        if image.format not in ("JPEG", "MPO"):
            memory.reserve(whole)
            return to_rgb_array(image, min_side)
        try:
            return _jpeg_pixels(image, min_side)
        except OSError as error:
            if error.errno:
                raise
    del image
    memory.reserve(whole)
    file.seek(0)
    if closed := with_end_marker(file.read()):
        with open_picture(io.BytesIO(closed)) as image:
            return _jpeg_pixels(image, min_side)
    raise EOFError


def _is_raw(file: IO[bytes], start: bytes) -> bool:
    if formats.RAW_SIGNATURE.match(start):
        return True
    if not formats.TIFF_SIGNATURE.match(start):
        return False
    from cbirlab.data.tiff import holds_sensor_data

    # Read as a TIFF, a raw file would give only its thumbnail.
    return formats.is_raw(str(getattr(file, "name", ""))) or holds_sensor_data(file)


def _jpeg_pixels(image: Image.Image, min_side: int | None) -> np.ndarray:
    # A progressive JPEG is held as 16-bit coefficients at full size, whatever size is asked for.
    coefficients = 6 * image.width * image.height if image.info.get("progressive") else 0
    if min_side:
        image.draft(None, (min_side, min_side))
    image.decodermaxblock = _PIECE_OF_JPEG  # type: ignore[attr-defined]
    memory.reserve(coefficients + image.width * image.height * memory.BYTES_PER_PIXEL)
    return to_rgb_array(image, min_side)


def open_picture(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=formats.PILLOW_FORMATS)
    except UnidentifiedImageError:
        _register_heif()
        return Image.open(file, formats=["HEIF"])


@functools.cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


def _why_unidentified(file: IO[bytes]) -> str:
    file.seek(0)
    start = file.read(16)
    if not start:
        return "the file is empty"
    if formats.looks_like_image(start):
        return "it is truncated or damaged, or an unsupported variant; save it as JPEG or PNG"
    return "it is not an image in a supported format"


def _check_min_side(min_side: int | None) -> None:
    if min_side is not None and not (isinstance(min_side, (int, Integral)) and min_side >= 1):
        raise CbirlabError(f"min_side is a whole number of pixels or None, not {min_side!r}.")


def _checked_array(image: Any) -> np.ndarray:
    """The array as uint8, with no channel axis if it is grey."""
    try:
        array = np.asarray(image)
    except CbirlabError:
        raise
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "buif":
        raise CbirlabError(f"Expected a path or an array of pixels, not {image!r:.60}.")
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise CbirlabError(
            f"An image has shape (height, width) or (height, width, 3), not {array.shape}. "
            "Pass one image at a time, with its channels last."
        )
    if array.shape[2:] == (1,):
        array = array[..., 0]
    if array.dtype == np.uint8:
        return array
    if array.dtype.type == np.uint16:
        return to_eight_bits(array)
    white = 1 if array.dtype.kind in "bf" else 255
    low, high = float(array.min()), float(array.max())
    # Resampling overshoots by a rounding error. NaN fails the comparison.
    if not -0.001 <= low <= high <= white + 0.001:
        raise CbirlabError(
            f"Pixels of type {array.dtype} must run from 0 to {white}, but these run from {low:g} "
            f"to {high:g}. Scale or clip them to 0–255 and use .astype(np.uint8)."
        )
    return np.rint(array * np.float32(255 / white)).astype(np.uint8)
