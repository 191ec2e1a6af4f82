"""The one kind of error that is the user's to fix, and the checks that settings pass."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class CbirlabError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        """IPython's hook for what a notebook prints."""
        return [f"{type(self).__name__}: {self}"]


class TooLittleData(CbirlabError):
    """The input is sound, but has too few images or classes for what was asked."""


def require_choice(what: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is not one of `choices`, listing them."""
    if value not in tuple(choices):
        raise CbirlabError(f"Unknown {what} {value!r}. Choose from {', '.join(map(str, choices))}.")


def require_count(what: str, value: object, least: int = 1) -> int:
    """A setting as a whole number of at least `least`, or a refusal."""
    # `int` is told at once, and `Integral` is slow for a check that every image passes.
    if not isinstance(value, (int, Integral)) or int(value) < least:
        raise CbirlabError(f"{what} must be a whole number from {least} up, not {value!r}.")
    return int(value)


def require_number(
    what: str, value: object, high: float = math.inf, *, low: float = 0, open_below: bool = False
) -> float:
    """A setting that runs from `low`, or from just above it, to `high`; or a refusal."""
    number = float(value) if isinstance(value, Real) else math.nan
    if low < number <= high or (number == low and not open_below):
        return number
    lower = f"above {low:g}" if open_below else f"from {low:g}"
    if math.isfinite(high):
        upper = f" and at most {high:g}" if open_below else f" to {high:g}"
    else:
        upper = "" if open_below else " up"
    raise CbirlabError(f"{what} must be a number {lower}{upper}, not {value!r}.")
