"""Controls that redraw a picture.

`ipywidgets.interact` stalls under papermill and swallows errors, so a panel observes its controls
and sets the value of an `Image` or `HTML` widget instead.
"""

import gc
import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ipywidgets
import numpy as np
import traitlets
from matplotlib.figure import Figure

from cbirlab._support.checks import CbirlabError
from cbirlab._support.text import for_html
from cbirlab.view.colours import IRRELEVANT
from cbirlab.view.galleries import Gallery
from cbirlab.view.style import render

Drawing = Figure | Gallery | str


class Widget(ipywidgets.VBox):
    """A box of widgets that says what it is where there is no kernel to run it."""

    def __repr__(self) -> str:
        return "Run the notebook to use the controls here."


class _Mirror(ipywidgets.Text):
    """A hidden box into which the browser copies a control's setting, for a style rule to read."""

    placeholder = traitlets.Any("").tag(sync=True)


class Outdated(ipywidgets.VBox):
    """A box for results that fades, under a notice, while `controls` differ from what made them.

    The browser does the comparing, so this holds even while the kernel is busy with other work.
    Call `mark_current` when results for the controls as they stand are in place.
    """

    def __init__(
        self, results: Sequence[Any], controls: Sequence[Any], notice: str = "Updating…"
    ) -> None:
        self._name, self._notice = f"cbirlab-{uuid.uuid4().hex}", notice
        self._rules = ipywidgets.HTML(layout={"display": "none"})
        self._watched = [(control, trait) for control in controls if (trait := _trait(control))]
        mirrors = [
            _Mirror(layout={"display": "none"}).add_class(f"{self._name}-{number}")
            for number in range(len(self._watched))
        ]
        self._links = [
            ipywidgets.jsdlink(source, (mirror, "placeholder"))
            for source, mirror in zip(self._watched, mirrors, strict=True)
        ]
        super().__init__([*results, self._rules, *mirrors], layout={"overflow": "visible"})
        self.add_class(self._name)

    def mark_outdated(self) -> None:
        """Fade the results now."""
        self._fade(f".{self._name}")

    def mark_current(self) -> None:
        """Show the results plainly until a control moves."""
        moved = [
            f'.{self._name}-{number} input:not([placeholder="{_as_javascript(getattr(*source))}"])'
            for number, source in enumerate(self._watched)
        ]
        self._fade(f".{self._name}:has({','.join(moved) or ':not(*)'})")

    def _fade(self, box: str) -> None:
        self._rules.value = (
            f"<style>.{self._name}{{position:relative}}{box}>*{{opacity:.15}}"
            f"{box}::before{{content:{json.dumps(self._notice, ensure_ascii=False)};"
            "position:absolute;left:4px;top:4px;font-weight:600}</style>"
        )


def _trait(control: Any) -> str:
    """Where the browser keeps a menu's, slider's or checkbox's setting; "" for other controls."""
    trait = "index" if control.has_trait("index") else "value"
    return trait if isinstance(getattr(control, trait), int | float) else ""


def _as_javascript(number: float) -> str:
    if isinstance(number, float):
        if 0 < abs(number) < 1e-6:
            return np.format_float_scientific(number, trim="-", exp_digits=1)
        return np.format_float_positional(number + 0.0, trim="-")
    return json.dumps(number)


class Panel(Widget):
    """Controls above whatever `draw` returns for their values, passed by name.

    `draw` returns a figure, a gallery, a line of plain text, or a tuple of those. An error that it
    raises is shown in place of the picture. A result names the settings that made it, and fades as
    soon as a control differs from them.
    """

    def __init__(self, draw: Callable[..., Drawing | tuple[Drawing, ...]], **controls: Any) -> None:
        self.draw, self.controls = draw, controls
        self._drawing = self._wanted = False
        self.text, self.gallery, self.settings = (ipywidgets.HTML() for _ in range(3))
        self.image = ipywidgets.Image(
            layout={"max_width": "100%", "align_self": "flex-start", "height": "auto"}
        )
        parts = [self.text, self.image, self.gallery, self.settings]
        self._results = Outdated(parts, list(controls.values()))
        super().__init__([control_row(list(controls.values())), self._results])
        self.redraw()
        for control in controls.values():
            control.observe(self.redraw, "value")

    def redraw(self, change: object = None) -> None:
        """Draw again from the controls as they stand."""
        self._wanted = True
        if self._drawing:
            return
        self._drawing = True
        self._results.mark_outdated()
        try:
            with _garbage_kept_young():
                self._show(self._drawn())
        except BaseException as error:
            self._show(())
            expected = isinstance(error, CbirlabError)
            self.text.value = problem_html(
                error if expected else f"{type(error).__name__}: {error}"
            )
            if not expected:
                raise
        finally:
            self.settings.value = settings_html(list(self.controls.values()))
            self._results.mark_current()
            self._drawing = False

    def _drawn(self) -> tuple[Drawing, ...]:
        # `draw` may itself move a control; the picture is then made again.
        while self._wanted:
            self._wanted = False
            drawn = self.draw(**{name: own.value for name, own in self.controls.items()})
        return drawn if isinstance(drawn, tuple) else (drawn,)

    def _show(self, parts: tuple[Drawing, ...]) -> None:
        figure = next((part for part in parts if isinstance(part, Figure)), None)
        self.image.value = b"" if figure is None else render(figure, quick=True)
        self.image.layout.display = "none" if figure is None else "block"
        self.text.value = "<br>".join(for_html(part) for part in parts if isinstance(part, str))
        self.gallery.value = "".join(part.html for part in parts if isinstance(part, Gallery))


@contextmanager
def _garbage_kept_young() -> Iterator[None]:
    """Collect what a redraw leaves behind once it is over.

    A figure that lived through a collection would count as old. After about ten of those, Python
    goes through every object of the session, which stalls a redraw for a quarter of a second.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.collect(1)
            gc.enable()


def settings_html(controls: Sequence[Any]) -> str:
    """A line of small print that names the settings of the controls in use."""
    named = []
    for control in controls:
        value = getattr(control, "label", control.value)
        if control.description and not getattr(control, "disabled", False):
            named.append(f"{control.description}: {value:{'g' * isinstance(value, float)}}")
    line = for_html(" · ".join(named))
    return f'<div style="font-size:12px;line-height:1.4;opacity:.75">{line}</div>'


def problem_html(problem: object) -> str:
    """A message that stands out without relying on its colour."""
    return f'<span style="color:{IRRELEVANT}">⚠</span> {for_html(problem)}'


def control_row(controls: Sequence[Any]) -> ipywidgets.Box:
    """Controls side by side, wrapping as the page narrows."""
    return ipywidgets.Box(controls, layout={"flex_flow": "row wrap", "grid_gap": "2px 14px"})


def _labelled(label: str, width: str) -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "initial"},
        "layout": {"width": width},
    }


def choice(label: str, options: Any, value: Any = None) -> ipywidgets.Dropdown:
    """A menu of values, or of (name, value) pairs; the first is chosen unless `value` is."""
    menu = ipywidgets.Dropdown(options=list(options), **_labelled(label, "auto"))
    if value is not None:
        menu.value = value
    return menu


def slider(label: str, low: float, high: float, value: float, step: float = 1) -> Any:
    """A slider over a range, of whole numbers if all four are."""
    whole = all(isinstance(number, int) for number in (low, high, value, step))
    kind = ipywidgets.IntSlider if whole else ipywidgets.FloatSlider
    return kind(
        value, min=low, max=high, step=step, continuous_update=False, **_labelled(label, "300px")
    )
