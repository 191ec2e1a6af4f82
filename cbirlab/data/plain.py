"""A short way to the pixels of a small, upright JPEG or PNG in sRGB, as most data sets hold.

Pillow reads a header in Python. For a small picture that keeps the interpreter lock for up to a
third of the time, so that no more than three threads can work. Here a decoder that gives the same
pixels gets the whole file in one call. Whatever is unusual or damaged is left to Pillow.
"""

import os
import re
import struct
import zlib
from contextlib import suppress

import imagecodecs
import numpy as np

from cbirlab.data.memory import UNCOUNTED_PIXELS
from cbirlab.data.pixels import transform_to_srgb

_FIRST_READ, _LONGEST_FILE = 2**16, 2**22
_JFIF = b"\xff\xd8\xff\xe0\0\x10JFIF"
# What follows a JPEG's metadata, if it is a baseline of 8 bits in grey or colour.
_JPEG_FRAME = re.compile(
    rb"""(?: \xff\xdb (?: \0\x43 .{65} | \0\x84 .{130} ) )+  # quantisation tables
    \xff\xc0\0[\x0b\x11] \x08 (?P<size> .... ) (?P<components> [\x01\x03] ) .{3} (?: .{6} )??
    (?: \xff\xc4 ..[^\xff]*+ | \xff\xdd\0\x04 .. )+  # Huffman tables and the restart interval
    \xff\xda\0. (?P=components) .. (?: .{4} )?? \0\x3f\0  # one scan that holds them all""",
    re.DOTALL | re.VERBOSE,
)
_APP1, _APP2, _COMMENT = 0xFFE1, 0xFFE2, 0xFFFE
# Besides comments, the segments of editors. The decoder itself follows Adobe's, which is the last.
_NOTES = (_COMMENT, 0xFFEC, 0xFFED, 0xFFEE)
_TURNED_IN_XMP = re.compile(rb'tiff:Orientation(="|>)[02-9]')
# RGB of 8 bits, not interlaced.
_PNG_HEADER = re.compile(rb"\x89PNG\r\n\x1a\n\0\0\0\rIHDR(.{8})\x08\x02\0\0\0.{4}", re.DOTALL)
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_CHUNKS_THAT_CHANGE_NO_PIXEL = (b"pHYs", b"sRGB", b"gAMA", b"cHRM", b"bKGD", b"sBIT", b"tIME")


def read_plain(handle: int, min_side: int | None) -> np.ndarray | None:
    """The uint8 (H, W, 3) pixels; None if this is no such file, or `min_side` would reduce it."""
    content = os.read(handle, _FIRST_READ)
    after_jfif = 20 if content.startswith(_JFIF) else 2
    if jpeg := _JPEG_FRAME.match(content, after_jfif) or _frame_after_metadata(content, after_jfif):
        size, components = jpeg.groups()
        height, width = struct.unpack(">HH", size)
    elif png := _PNG_HEADER.match(content):
        width, height = struct.unpack(">II", png[1])
    else:
        return None
    if not 0 < height * width <= UNCOUNTED_PIXELS or (min_side and height >= 2 * min_side <= width):
        return None
    if len(content) == _FIRST_READ:
        content += os.read(handle, min(os.fstat(handle).st_size, _LONGEST_FILE))
    try:
        if not jpeg:
            return imagecodecs.spng_decode(content) if _has_only_pixels(content) else None
        # This decoder would make up the rest of a file that was cut short.
        if content[-2:] != b"\xff\xd9":
            return None
        if components == b"\x03":
            return imagecodecs.jpeg8_decode(content)
        return imagecodecs.jpeg8_decode(content, outcolorspace="RGB")
    except (RuntimeError, ImportError, MemoryError):
        return None


def _frame_after_metadata(jpeg: bytes, at: int) -> re.Match[bytes] | None:
    """`_JPEG_FRAME`, if all that comes before it is known to change no pixel."""
    with suppress(struct.error):
        while True:
            marker, length = struct.unpack_from(">HH", jpeg, at)
            if length < 2 or not _changes_no_pixel(marker, jpeg[at + 4 : at + 2 + length]):
                return _JPEG_FRAME.match(jpeg, at)
            at += 2 + length
    return None


def _changes_no_pixel(marker: int, body: bytes) -> bool:
    if marker == _APP1 and body.startswith((b"Exif\0\0II*\0", b"Exif\0\0MM\0*")):
        order = "<" if body[6:8] == b"II" else ">"
        start = 6 + struct.unpack_from(order + "I", body, 10)[0]
        tags = body[start + 2 : start + 2 + 12 * struct.unpack_from(order + "H", body, start)[0]]
        # The orientation's tag, then: one short number, which is 1.
        upright = struct.pack(order + "HHIH", 0x0112, 3, 1, 1)
        return tags.count(upright[:2]) == tags.count(upright)
    if marker == _APP1 and body.startswith(b"http://ns.adobe.com/xap/1.0/\0"):
        return not _TURNED_IN_XMP.search(body)
    if marker == _APP2 and body.startswith(b"ICC_PROFILE\0\x01\x01"):
        return body[30:34] == b"RGB " and transform_to_srgb(body[14:], "RGB") is None
    return marker in _NOTES and (marker == _COMMENT or len(body) >= 12)


def _has_only_pixels(png: bytes) -> bool:
    """Whether the chunks run on to the end, with no profile, transparency, text or damage."""
    at, end, view = 33, len(png) - len(_PNG_END), memoryview(png)
    while at < end:
        length, kind = struct.unpack_from(">I4s", png, at)
        start, at = at + 4, at + 12 + length
        if kind != b"IDAT":
            is_sound = zlib.crc32(view[start : at - 4]) == int.from_bytes(view[at - 4 : at])
            if not (is_sound and kind in _CHUNKS_THAT_CHANGE_NO_PIXEL):
                return False
    return png[at:] == _PNG_END
