"""The folder that `cbirlab run` writes, and the slides."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from cbirlab.cli import notebooks, slides
from cbirlab.cli.run import run_notebooks

CODE = """
import pandas as pd
from cbirlab import data, view
photos = data.load(dataset)
print(photos.paths[0], figures)
table = pd.DataFrame({"mean": [0.5]}, ["<hsv>"])
chart = view.bars(table, "mAP", "A <title>")
view.Report("00", photos, figures).chart(chart, "map", table, "rules")
view.Panel(
    lambda size, kind: (view.pictures([photos.image(0)], ["first"]), f"{size} <{kind}>"),
    size=view.slider("Size", 0, 9, 0),
    kind=view.choice("Kind", ["a", "b"], "b"),
)
"""


def test_a_report_that_is_moved_keeps_every_link_and_names_no_folder(photos, tmp_path):
    prose = "# Mine\nSee `docs/evaluation.md`, and [a notebook that is not run](01_walsh_vq.ipynb)."
    cells = [new_markdown_cell(prose), new_code_cell("", metadata={"tags": ["parameters"]})]
    nbformat.write(new_notebook(cells=[*cells, new_code_cell(CODE)]), tmp_path / "mine.ipynb")
    assert run_notebooks(
        [str(tmp_path / "mine.ipynb")], str(photos), tmp_path / "out", tmp_path / "f"
    )
    moved = Path(shutil.move(tmp_path / "out", tmp_path / "a/b/report"))
    shutil.rmtree(tmp_path / "f")

    for page in moved.rglob("*.html"):
        text = page.read_text(encoding="utf-8")
        assert "<script" not in text and not re.search('src="https?:', text)
        for address, anchor in re.findall(
            r'(?:href|src)="(?!https?:|data:)([^"#]*)#?([^"]*)"', text
        ):
            target = page.parent / unquote(address) if address else page
            assert target.is_file(), (page.name, address)
            assert not anchor or f'id="{anchor}"' in target.read_text("utf-8"), (page.name, anchor)
    assert not [p for p in moved.rglob("*.*") if str(tmp_path).encode() in p.read_bytes()]
    index, page = ((moved / name).read_text("utf-8") for name in ("index.html", "mine.html"))
    assert '<img src="figures/00_map.png"' in index and "A &lt;title&gt;" in index
    assert "rules" in index and 'href="manual/evaluation.html"><code>' in page
    walsh = (moved / "manual/methods/walsh-vq.html").read_text("utf-8")
    assert '<img src="../recorded/wang/01_accuracy.png"' in walsh
    still = page[page.index("Size: 0") : page.index("A still picture")]
    assert all(part in still for part in ("Kind: b", "0 &lt;b&gt;", "data:image/png;base64,iVBOR"))


def test_a_deck_starts_a_slide_at_each_heading_and_hides_code_that_only_draws(tmp_path):
    drawing = new_code_cell("report.draw()")
    drawing.outputs = [new_output("display_data", {"text/html": "<b>a chart</b>"})]
    cells = [
        new_markdown_cell("# Title\n\n## One\n$x^2$"),
        new_code_cell("import this_setup", metadata={"tags": ["imports"]}),
        drawing,
        new_markdown_cell("Notice it.\n\n## Two"),
        new_code_cell("def algorithm(): ..."),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "a.ipynb")
    slides.write_deck(tmp_path / "a.ipynb", tmp_path / "deck.html")
    _, title, one, two = (tmp_path / "deck.html").read_text("utf-8").split("<section>")
    assert "Title" in title and all(part in one for part in ("<msup>", "a chart", "Notice it."))
    assert "draw" not in one and "this_setup" not in one and "algorithm" in two


@pytest.mark.parametrize("path", notebooks.originals(), ids=lambda path: path.stem)
def test_every_cell_of_the_course_has_a_slide_type(path):
    kinds = [cell.metadata.slideshow.slide_type for cell in nbformat.read(path, 4).cells]
    assert kinds[0] == "slide" and kinds.count("slide") >= 5
