"""A short way to the pixels of a small JPEG or PNG with no metadata, as most data sets hold.

Pillow reads a header in Python. For a small picture that keeps the interpreter lock for up to a
third of the time, so that no more than three threads can work. Here a decoder that gives the same
pixels gets the whole file in one call. Whatever is unusual or damaged is left to Pillow.
"""

import os
import re
import struct
import zlib

import imagecodecs
import numpy as np

from cbirlab.data.memory import UNCOUNTED_PIXELS

_FIRST_READ, _LONGEST_FILE = 2**16, 2**22
_JPEG_HEADER = re.compile(
    rb"""\xff\xd8 (?: \xff\xe0\0\x10 JFIF .{10} )?
    (?: \xff\xfe (?P<comment> ..[^\xff]*+ ) )?
    (?: \xff\xdb (?: \0\x43 .{65} | \0\x84 .{130} ) )+  # quantisation tables
    \xff\xc0\0[\x0b\x11] \x08 (?P<size> .... ) (?P<components> [\x01\x03] ) .{3} (?: .{6} )??
    (?: \xff\xc4 ..[^\xff]*+ | \xff\xdd\0\x04 .. )+  # Huffman tables and the restart interval
    \xff\xda\0. (?P=components) .. (?: .{4} )?? \0\x3f\0  # one scan that holds them all""",
    re.DOTALL | re.VERBOSE,
)
# RGB of 8 bits, not interlaced.
_PNG_HEADER = re.compile(rb"\x89PNG\r\n\x1a\n\0\0\0\rIHDR(.{8})\x08\x02\0\0\0.{4}", re.DOTALL)
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_CHUNKS_THAT_CHANGE_NO_PIXEL = (b"pHYs", b"sRGB", b"gAMA", b"cHRM", b"bKGD", b"sBIT", b"tIME")


def read_plain(handle: int, min_side: int | None) -> np.ndarray | None:
    """The uint8 (H, W, 3) pixels; None if this is no such file, or `min_side` would reduce it."""
    content = os.read(handle, _FIRST_READ)
    if jpeg := _JPEG_HEADER.match(content):
        comment, size, components = jpeg.groups()
        if comment and int.from_bytes(comment[:2]) != len(comment):
            return None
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
