"""Weeding out the files that would fail to decode, before any row is numbered."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL

from cbirlab._support import edits
from cbirlab._support.cache import FileCache
from cbirlab._support.identity import file_key
from cbirlab._support.progress import progress_bar
from cbirlab._support.threads import blocks, map_in_threads
from cbirlab.data.collection import Collection, Skipped
from cbirlab.data.decoding import UnreadableImage, read_image

_FILES_PER_COMMIT = 128


def without_unreadable(photos: Collection) -> Collection:
    """The same collection with each unreadable file moved to `skipped`.

    Only success is remembered, since a failure may be passing, as on a network drive.
    """
    cache = FileCache("readable", _reader_version() + edits.mark(edits.watched("cbirlab.data.")))
    keys = [file_key(path) for path in photos.paths]
    unknown = [row for row, verdict in enumerate(cache.get(keys)) if verdict is None]
    faults: dict[int, str] = {}
    with progress_bar(total=len(unknown), desc="Checking", unit=" files") as bar:
        for part in blocks(len(unknown), _FILES_PER_COMMIT):
            rows = unknown[part]
            reasons = map_in_threads(_fault_of, [photos.paths[row] for row in rows])
            faults |= {row: reason for row, reason in zip(rows, reasons, strict=True) if reason}
            cache.put((keys[row], b"yes") for row in rows if row not in faults)
            bar.update(len(rows))
    if not faults:
        return photos
    skipped = photos.skipped + [Skipped(photos.paths[row], faults[row]) for row in faults]
    return replace(photos[np.delete(np.arange(len(photos)), list(faults))], skipped=skipped)


def _fault_of(path: Path) -> str | None:
    try:
        # A reduced JPEG is still parsed to its last byte. A small one is quickest read whole.
        read_image(path, min_side=256)
    except UnreadableImage as error:
        return error.reason
    return None


@functools.cache
def _reader_version() -> str:
    names = ("formats", "decoding", "jpeg", "plain", "jpeg_xl", "raw", "tiff", "pixels")
    files = [Path(__file__).with_name(f"{name}.py") for name in names]
    return PIL.__version__ + "".join(file.read_text(encoding="utf-8") for file in files)
