"""The file that holds an index: JSON and raw arrays under a checksum, replaced atomically.

The layout is given in docs/index-format.md. Its first and last bytes are the same in every version,
so that any release can tell a newer index from a damaged one.
"""

import functools
import glob
import json
import math
import mmap
import os
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cbirlab._support import files
from cbirlab._support.checks import CbirlabError
from cbirlab._support.files import Place
from cbirlab._support.stamps import INDEX_MAGIC as MAGIC
from cbirlab._support.threads import blocks

# A file is of version 2 only if it has arrays on demand, and so a second checksum for its front.
_PLAIN, _WITH_FRONT = 1, 2
VERSION = _WITH_FRONT
NAME_IN_FOLDER = "cbirlab.index"
_ALIGNMENT = 64
_CLOSING = 12 + len(MAGIC) + 4
_BYTES_AT_ONCE = 2**26

Arrays = dict[str, np.ndarray]


class DamagedIndex(CbirlabError):
    """An index whose bytes are not the ones that were saved."""


def locate(path: Place) -> Path:
    """The index file meant by `path`. A folder that holds nothing else stands for a file in it."""
    # Following links means that saving replaces the index, not the link to it.
    place = Path(os.path.realpath(os.path.expanduser(path)))
    if place.is_dir():
        with os.scandir(place) as entries:
            if all(entry.name == NAME_IN_FOLDER or entry.name[0] == "." for entry in entries):
                return place / NAME_IN_FOLDER
    return place


def is_index(path: Place) -> bool:
    """Whether this is an index, sound or damaged."""
    place = locate(path)
    return place.is_file() and place.stat().st_size > 0 and files.is_replaceable(place, "index")


def read(place: Path) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays of an index, once every byte has been checked."""
    header, arrays, check_the_rest = read_front(place)
    check_the_rest()
    return header, arrays


def read_front(place: Path) -> tuple[dict[str, Any], Arrays, Callable[[], None]]:
    """`read` without touching the arrays that were saved `on_demand`, and a check of those."""
    if not is_index(place):
        problem = "is not a cbirlab index, or is damaged" if place.exists() else "does not exist"
        raise CbirlabError(f"{place} {problem}. Make one with: cbirlab index FOLDER --out PATH")
    content = _content(place)

    @functools.cache
    def check_all() -> None:
        _check(place, content, len(content) - 4, content[-4:])

    version = _number(content[len(MAGIC) : len(MAGIC) + 8])
    if version == _WITH_FRONT:
        closing = content[-_CLOSING:]
        _check(place, content, _number(closing[:8]), closing[8:12])
    else:
        check_all()
    if version > VERSION:
        raise CbirlabError(
            f"The index {place} has format version {version}, and this cbirlab reads versions "
            f"up to {VERSION}. Upgrade cbirlab, or build an index under another name."
        )
    start = len(MAGIC) + 16
    offset = start + _number(content[start - 8 : start])
    header, arrays = json.loads(bytes(content[start:offset])), {}
    for name, dtype, shape in header.pop("arrays"):
        offset += -offset % _ALIGNMENT
        arrays[name] = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    return header, arrays, check_all


def write(
    place: Path, header: dict[str, Any], arrays: Arrays, on_demand: Arrays | None = None
) -> None:
    """Save beside `place`, then rename, so that a reader sees the old index or the new one.

    Opening will neither read nor check the arrays `on_demand`, so their user must check them.
    """
    # A killed writer's draft may be what fills the disk. A live writer that loses its draft
    # writes it again, without sweeping, so two writers cannot chase each other.
    sweep(place, "draft")
    files.save(place, lambda: _pieces(header, arrays, on_demand or {}), "index")


def cannot_write(place: Path, reason: str) -> CbirlabError:
    """The error for a full disk or a read-only folder."""
    return CbirlabError(
        f"Cannot write the index {place}: {reason}. Any earlier index is unharmed. Free some "
        "space or choose a folder that you can write to; the next run resumes where this stopped."
    )


def scratch_file(place: Path, kind: str, tag: str) -> Path:
    """A hidden file beside the index, which `sweep` will recognise."""
    return place.with_name(f".{place.name}.cbirlab-{kind}-{tag}")


def sweep(place: Path, kind: str) -> None:
    """Delete an index's scratch files of one kind."""
    for leftover in place.parent.glob(glob.escape(scratch_file(place, kind, "").name) + "*"):
        with suppress(OSError):
            leftover.unlink()


def _content(place: Path) -> Any:
    """The file's bytes. If it has arrays on demand, each page is read when it is first used."""
    with open(place, "rb") as file:
        # Windows cannot replace a file while it is mapped, so an update would fail there.
        if _number(file.read(len(MAGIC) + 8)[-8:]) == _WITH_FRONT and os.name != "nt":
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        file.seek(0)
        return np.fromfile(file, np.uint8).data


def _check(place: Path, content: Any, length: int, expected: bytes) -> None:
    checksum = 0
    for part in blocks(min(length, len(content)), _BYTES_AT_ONCE):
        checksum = zlib.crc32(memoryview(content)[part], checksum)
        if isinstance(content, mmap.mmap):
            # A page that has been checked need not stay in this process's memory.
            content.madvise(mmap.MADV_DONTNEED, part.start, part.stop - part.start)
    if length <= 0 or checksum != _number(expected):
        raise DamagedIndex(
            f"The index {place} is damaged: its checksum does not match. Your photographs are "
            "not affected. Rebuild it with: cbirlab index FOLDER --out PATH"
        )


def _number(octets: bytes) -> int:
    return int.from_bytes(octets, "little")


def _pieces(header: dict[str, Any], front: Arrays, rest: Arrays) -> Iterator[bytes | memoryview]:
    size = checksum = 0

    def counted(*pieces: bytes | memoryview) -> Iterator[bytes | memoryview]:
        nonlocal size, checksum
        for piece in pieces:
            size, checksum = size + len(piece), zlib.crc32(piece, checksum)
            yield piece

    def aligned(arrays: Arrays) -> Iterator[bytes | memoryview]:
        for array in arrays.values():
            yield from counted(bytes(-size % _ALIGNMENT), array.ravel().view(np.uint8).data)

    layout = [(name, array.dtype.str, array.shape) for name, array in (front | rest).items()]
    text = json.dumps({**header, "arrays": layout}).encode()
    yield from counted(MAGIC, struct.pack("<QQ", _WITH_FRONT if rest else _PLAIN, len(text)), text)
    yield from aligned(front)
    of_front = struct.pack("<QI", size, checksum) if rest else b""
    yield from aligned(rest)
    yield from counted(of_front, MAGIC)
    yield struct.pack("<I", checksum)
