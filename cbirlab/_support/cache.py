"""A disposable store of one value a file, which forgets the value when the file changes.

Trouble with the store never reaches the caller: a damaged row or database is a miss and is
written again, and a full or read-only disk only means that nothing is remembered.
"""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from cbirlab._support import cache_space
from cbirlab._support.folders import cache_folder, caching_is_on
from cbirlab._support.identity import FileKey

_KEYS_PER_QUERY, _ROWS_PER_INSERT = 500, 200
_PASSING_TROUBLE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
}


def _checksum(key: FileKey, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.path + key.stamp))


class FileCache:
    """The values computed by one `recipe`: a text that changes whenever the values would."""

    def __init__(self, name: str, recipe: str) -> None:
        digest = hashlib.sha256(recipe.encode()).hexdigest()[:24]
        self.path = cache_folder() / "values" / f"{name}-{digest}.sqlite"
        self.enabled = caching_is_on()

    def get(self, keys: Sequence[FileKey]) -> list[bytes | None]:
        """The value of each file, or None where it is unknown or the file has changed."""
        values: list[bytes | None] = [None] * len(keys)
        if not (self.enabled and os.path.exists(self.path)):
            return values
        with self._shrugging_off_trouble(), self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                found = database.execute(
                    "SELECT path, stamp, checksum, CAST(value AS BLOB) FROM entries "
                    f"WHERE path IN ({','.join('?' * len(some))})",
                    [key.path for key in some],
                )
                rows = {(path, stamp): rest for path, stamp, *rest in found}
                for position, key in enumerate(some, start):
                    checksum, value = rows.get(key, (None, None))
                    if value is not None and checksum == _checksum(key, value):
                        values[position] = value
            # The time of the last use decides what is dropped when the cache is full.
            os.utime(self.path)
        return values

    def put(self, entries: Iterable[tuple[FileKey, bytes]]) -> None:
        """Remember values, in one transaction."""
        rows = [(*key, _checksum(key, value), value) for key, value in entries if key.stamp]
        if self.enabled and rows:
            with self._shrugging_off_trouble(), self._connect() as database, database:
                # `executemany` would wait for the interpreter lock several times a row.
                for start in range(0, len(rows), _ROWS_PER_INSERT):
                    some = rows[start : start + _ROWS_PER_INSERT]
                    places = ",".join(["(?, ?, ?, ?)"] * len(some))
                    fields = [field for row in some for field in row]
                    database.execute(f"INSERT OR REPLACE INTO entries VALUES {places}", fields)
            # Half-empty pages can double what a row takes.
            cache_space.note_growth(2 * sum(len(row[0]) + len(row[-1]) + 64 for row in rows))

    def _connect(self) -> closing[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, timeout=10)
        try:
            # Checksums catch what a power cut leaves behind, so no commit need wait for the disk.
            database.execute("PRAGMA synchronous = OFF")
            database.execute(
                "CREATE TABLE IF NOT EXISTS entries (path PRIMARY KEY, stamp, checksum, value)"
            )
        except BaseException:
            database.close()
            raise
        return closing(database)

    @contextmanager
    def _shrugging_off_trouble(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            pass
        except (sqlite3.Error, UnicodeDecodeError) as error:
            # The low byte of an extended result code is its family.
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _PASSING_TROUBLE:
                with suppress(OSError):
                    self.path.unlink()
