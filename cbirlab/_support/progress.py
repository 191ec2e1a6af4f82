"""The one progress bar."""

import os
import sys
import threading
from collections.abc import Iterable
from typing import Any, TextIO

from tqdm import tqdm

from cbirlab._support.text import for_terminal


class _Bar(tqdm):
    """tqdm's own lock is shared with forked children, and one that is killed never returns it."""


_Bar.set_lock(threading.RLock())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Bar.set_lock(threading.RLock()))


def progress_bar(
    iterable: Iterable[Any] | None = None, *, show: bool = True, **options: Any
) -> tqdm:
    """A tqdm bar that appears only for slow work, in a terminal or a live notebook.

    `CBIRLAB_PROGRESS=off` silences it, as headless notebook runs do.
    """
    shown = show and ("ipykernel" in sys.modules or _stream().isatty()) and not progress_is_off()
    return _Bar(iterable, file=_stream(), disable=not shown, delay=0.5, leave=False, **options)


def progress_is_off() -> bool:
    """Whether the user has asked for no bars."""
    return os.environ.get("CBIRLAB_PROGRESS") == "off"


def announce(line: str) -> None:
    """Say that long work is about to start."""
    print(for_terminal(line), file=_stream(), flush=True)


def _stream() -> TextIO:
    # Jupyter paints standard error red; on a command line, standard output may be piped.
    return sys.stdout if "ipykernel" in sys.modules else sys.stderr
