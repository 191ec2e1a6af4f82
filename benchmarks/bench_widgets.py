"""Every control of every notebook's panels, and the photo tool, as a reader meets them.

The time runs from a change in the kernel to the finished picture. The browser's share is left out.
"""

import io
import runpy
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import generated
import numpy as np
from harness import Result, feature_cache, photographs, seconds

from cbirlab import search, view

LIMIT_MS = 250
# Each notebook runs as far as the cell with this text. The settings shorten only its experiments.
NOTEBOOKS = {
    "00_start_here": ("view.Panel(", {}),
    "01_walsh_vq": ("classifier_panel(", {}),
    "03_mpeg7": ("weights_panel(", {}),
    "04_npfam": ("finder =", {"splits": 2, "toy_draws": 1}),
    "05_ga_fusion": ("snake_panel(", {}),
    "06_head_to_head": ("contest_panel(", {}),
    "07_your_own_descriptor": ("view.Panel(", {}),
    "09_local_features": ("box_panel(", {}),
    "10_networks_and_words": ("view.Panel(", {}),
    "11_compact_codes": ("bytes_panel(", {}),
}
BOXES = [(20, 20, 140, 140), (60, 30, 230, 150), None]
run_notebook = runpy.run_path(str(Path(__file__).parent.parent / "tests/notebook_runs.py"))["run"]


def values_of(control):
    """A few settings from one end to the other, and then the first again."""
    if isinstance(control, view.BoxPicker):
        return BOXES
    if isinstance(control.value, bool) and not control.has_trait("options"):
        return [not control.value, control.value]
    if control.has_trait("options"):
        count = len(control.options)
        return [*np.unique(np.linspace(0, count - 1, 6).astype(int)).tolist(), control.index]
    return [*map(type(control.value), np.linspace(control.min, control.max, 4)), control.value]


def milliseconds(action):
    return 1000 * seconds(action, 1, warm_up=False)


def redraws(panel):
    """The time of each change of one control from the panel's first settings."""
    for name, control in panel.controls.items():
        trait = "index" if control.has_trait("options") else "value"
        for value in values_of(control):
            if value != getattr(control, trait):
                taken = milliseconds(lambda c=control, t=trait, v=value: setattr(c, t, v))
                yield taken, f"{name} = {getattr(control, 'label', control.value)}"


def panels(notebook, photos, limit):
    until, settings = NOTEBOOKS[notebook]
    results, make = [], view.Panel.__init__

    def make_and_try(panel, *arguments, **controls):
        make(panel, *arguments, **controls)
        timings = list(redraws(panel))
        (slowest, change), usual = max(timings), np.median([taken for taken, _ in timings])
        what = f"{notebook}, {len(photos):,} images: usually {usual:.0f} ms, and for {change}"
        results.append(Result(what, slowest, "ms", at_most=limit))

    with patch.object(view.Panel, "__init__", make_and_try), redirect_stdout(io.StringIO()):
        run_notebook(notebook, until=until, dataset=photos, **settings)
    return results


def photo_tool(photos, limit):
    gallery = view.PhotoSearch(search.Index.build(photos)).gallery
    rows = range(7, len(photos), len(photos) // 5)
    actions = {"another query": [lambda r=r: setattr(gallery.query, "value", r) for r in rows]}
    actions["a box"] = [lambda b=b: setattr(gallery.picker, "value", b) for b in BOXES]

    def refine():
        gallery.session.mark(gallery.session.page(12)[:6], [True, False] * 3)
        gallery.buttons["Refine"].click()

    actions["Refine"] = [refine] * 3
    for name, tries in actions.items():
        timings = [milliseconds(action) for action in tries]
        what = f"The photo tool, {len(photos):,} images: usually {np.median(timings):.0f} ms"
        yield Result(f"{what}, and at worst for {name}", max(timings), "ms", at_most=limit)


def measure(large):
    with feature_cache(), tempfile.TemporaryDirectory() as scratch:
        photos = photographs()
        sizes = [(photos, LIMIT_MS)]
        if large:
            sizes.append((generated.ten_times(photos, Path(scratch)), None))
        for photos, limit in sizes:
            for notebook in NOTEBOOKS:
                yield from panels(notebook, photos, limit)
            yield from photo_tool(photos, limit)
