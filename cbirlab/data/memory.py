"""One allowance of memory for the pictures that all threads hold at once.

Without it, more threads would decode more huge files together, and which of them failed would
depend on the machine. A picture that needs more than the allowance waits until it is alone.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

ALLOWANCE = 1_200_000_000
# Pillow's own copy of a picture, one converted copy and the array made from it.
BYTES_PER_PIXEL = 12
_TOO_SMALL_TO_COUNT = 16_000_000
UNCOUNTED_PIXELS = _TOO_SMALL_TO_COUNT // BYTES_PER_PIXEL

_this_thread = threading.local()


class _Ledger:
    """The bytes that each thread holds."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._held: dict[int, int] = {}
        self._changed = threading.Condition()
        # Threads wait in line, or a stream of small pictures would keep a large one out for ever.
        self._line = threading.Lock()

    def take(self, size: int) -> None:
        with self._line, self._changed:
            self._changed.wait_for(lambda: sum(self._held.values()) + size <= ALLOWANCE)
            self._held[threading.get_ident()] = size

    def give_back(self) -> None:
        if threading.get_ident() in self._held:
            with self._changed:
                del self._held[threading.get_ident()]
                self._changed.notify_all()


_ledger = _Ledger()
if hasattr(os, "register_at_fork"):
    # A forked child has none of the threads that would give their share back.
    os.register_at_fork(after_in_child=_ledger.clear)


@contextmanager
def holding_pictures() -> Iterator[None]:
    """Keep this thread's reservation until the outermost such block ends."""
    was_holding, _this_thread.holding = getattr(_this_thread, "holding", False), True
    try:
        yield
    finally:
        _this_thread.holding = was_holding
        if not was_holding:
            _ledger.give_back()


@contextmanager
def alone() -> Iterator[None]:
    """Within `holding_pictures`, take the whole allowance, whatever the block reserves."""
    reserve(ALLOWANCE)
    _this_thread.alone = True
    try:
        yield
    finally:
        _this_thread.alone = False


def reserve(size: int) -> None:
    """Within `holding_pictures`, wait for `size` bytes in place of what this thread had before."""
    if getattr(_this_thread, "alone", False):
        return
    # A thread that waits holds nothing, so two cannot wait for each other.
    _ledger.give_back()
    if size >= _TOO_SMALL_TO_COUNT:
        _ledger.take(min(size, ALLOWANCE))
