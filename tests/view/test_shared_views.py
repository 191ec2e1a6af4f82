import csv
import gc
import io
import weakref

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from cbirlab import CbirlabError, data, evaluate, view
from cbirlab._support.text import table_html, write_csv

AWKWARD = ["<script>alert(1)</script>", r"$\frac$", "_hidden", "=1+1", "写真", 'a"b\udcff']


def test_names_stay_text_in_galleries_and_tables():
    images = [np.zeros((5, 5, 3), np.uint8)] * len(AWKWARD)
    table = pd.DataFrame({"<b>": AWKWARD}, pd.Index(AWKWARD, dtype=object), dtype=object)
    for html in (view.gallery(images, AWKWARD, title=AWKWARD[0]).html, table_html(table)):
        assert "<script>" not in html and "<b>" not in html and 'a"b' not in html
        assert "&lt;script&gt;alert(1)" in html and "写真" in html
        html.encode()


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_plots():
    names = pd.Index(AWKWARD, dtype=object)
    table = pd.DataFrame(np.eye(len(names)), names, names)
    lines = view.curves(table.reset_index(drop=True), "y")
    assert len(lines.axes[0].get_legend().get_texts()) == len(names)
    for figure in (lines, view.confusion_matrix(table), view.bars(table.assign(mean=1.0), "x")):
        assert Image.open(io.BytesIO(view.render(figure))).width > 500


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame(
        {"@x": ["=1+1", "007"], "score": [-0.5, 1]}, pd.Index(["-a", "b"], name="n")
    )
    write_csv(table, tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["n", "'@x", "score"], ["'-a", "'=1+1", "-0.5"], ["b", "007", "1"]]


def test_twenty_series_differ_in_more_than_colour():
    styles = [view.series_style(position) for position in range(20)]
    assert len({(style["marker"], style["linestyle"]) for style in styles}) == 20


def test_a_panel_redraws_shows_a_users_mistake_and_raises_a_bug():
    def draw(level):
        if level == 2:
            raise CbirlabError("too <high>")
        return view.pictures([np.eye(3 // (3 - level))], ["eye"])

    panel = view.Panel(draw, level=view.slider("Level", 0, 3, 0))
    assert bytes(panel.image.value).startswith(b"\x89PNG")
    panel.controls["level"].value = 2
    assert "too &lt;high&gt;" in panel.text.value
    panel.controls["level"].value = 1
    assert (panel.text.value, panel.image.layout.display) == ("", "block")
    with pytest.raises(ZeroDivisionError):
        panel.controls["level"].value = 3


def test_a_report_saves_charts_with_their_tables_and_never_a_photograph(sample, tmp_path):
    report, table = view.Report("09", sample, tmp_path), pd.DataFrame({"mean": [0.5]})
    report.chart(view.bars(table, "mAP"), "bars", table, "leave-one-out")
    report.picture(view.pictures([sample.image(0)], ["private"]))
    assert sorted(p.name for p in tmp_path.iterdir()) == [
        "09_bars.csv",
        "09_bars.pdf",
        "09_bars.png",
    ]
    assert (
        tmp_path / "09_bars.csv"
    ).read_text() == "mean,data,protocol\n0.5,sample,leave-one-out; mAP: AP not interpolated\n"


def test_small_classes_are_left_out_or_explained(sample):
    photos = data.Collection("mine", sample.root, sample.paths[:6], list("aaabbc"))
    assert view.Report("09", photos).require_classes(2).classes == ["a", "b"]
    with pytest.raises(CbirlabError, match="two or more classes with at least 3"):
        view.Report("09", photos).require_classes(3)


def test_a_series_keeps_its_colour_and_no_stranger_borrows_it():
    def colours(*names):
        lines = view.curves(pd.DataFrame(1.0, [0, 1], list(names)), "y").axes[0].lines
        return [line.get_color() for line in lines]

    svm, paging = colours("SVM", "paging, no feedback")
    crowd = colours("a", "b", "c", "d", "SVM", "all features")
    assert crowd[-2:] == [svm, paging] and len(set(crowd)) == len(crowd)


def test_a_panel_keeps_nothing_of_a_result_that_it_could_not_replace():
    def draw(level):
        figure = view.pictures([np.eye(3)], [r"$\frac$" if level else "eye"])
        return f"level {level}", figure, view.gallery([np.zeros((4, 4, 3), np.uint8)])

    panel = view.Panel(draw, level=view.slider("Level", 0, 3, 0))
    assert "Level: 0" in panel.settings.value
    with pytest.raises(ValueError, match="frac"):
        panel.controls["level"].value = 1
    assert (
        "ValueError" in panel.text.value
        and not panel.gallery.value + bytes(panel.image.value).hex()
    )


def test_a_redraw_leaves_no_figure_for_a_full_collection_to_find():
    figures = weakref.WeakSet()

    def draw(level):
        figure = view.bars(pd.DataFrame({"mean": [level]}), "mAP")
        figures.add(figure)
        return figure

    panel = view.Panel(draw, level=view.slider("Level", 0, 3, 1))
    panel.controls["level"].value = 2
    assert panel.image.value and not figures and gc.isenabled()


def test_a_change_during_drawing_gets_its_own_picture():
    level = view.slider("Level", 0, 9, 0)

    def draw(level):
        if level == 1:
            panel.controls["level"].value = 5
        return f"drawn at {level}"

    panel = view.Panel(draw, level=level)
    level.value = 1
    assert panel.text.value == "drawn at 5" and "Level: 5" in panel.settings.value


def test_a_long_signature_makes_the_chart_taller_and_is_not_cut_off(sample, tmp_path):
    report, table = view.Report("09", sample, tmp_path), pd.DataFrame({"mean": [0.5]})
    pictures = []
    for name, protocol in {"short": "brief", "long": "many words " * 60}.items():
        report.chart(view.bars(table, "mAP"), name, table, protocol)
        pictures.append(np.asarray(Image.open(tmp_path / f"09_{name}.png").convert("L")))
    short, long = pictures
    assert len(long) > len(short) + 50 and long[-2:].min() == long[:, -2:].min() == 255


def test_a_table_of_splits_is_saved_without_its_objects(sample, tmp_path):
    table = evaluate.over_splits({"plain": None}, np.eye(8), list("aaaabbbb"), 0.5, splits=2)
    view.Report("09", sample, tmp_path).table(table, "splits", "two splits")
    saved = pd.read_csv(tmp_path / "09_splits.csv")
    assert "outcome" in table and "outcome" not in saved and len(saved["map"]) == 2


def test_a_path_will_do_for_a_collection(tmp_path, capsys):
    (tmp_path / "sample").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "sample/a.png")
    view.Report("09", tmp_path / "sample").describe_data()
    assert "sample: 1 image, no labels" in capsys.readouterr().out
    assert "a.png" in view.results(tmp_path / "sample", 0, [0]).html


def test_saving_a_gallery_never_replaces_a_users_page(tmp_path):
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(CbirlabError, match="left alone"):
        view.gallery([]).save(tmp_path / "mine.html")
    assert (tmp_path / "mine.html").read_text() == "mine"


def test_a_recorded_table_comes_with_its_protocol(sample):
    report = view.Report("09", sample)
    table = report.recorded("00_map_by_distance")
    assert table.loc["manhattan", "mean"] == pytest.approx(0.497, abs=1e-3)
    assert list(table) == ["mean", "low", "high"] and "leave-one-out" in table.attrs["protocol"]
    with pytest.raises(CbirlabError, match="06_map"):
        report.recorded("nothing")


def test_a_gallery_takes_the_path_of_a_folder_or_of_one_image(tmp_path):
    for name in "ab":
        Image.new("RGB", (8, 8)).save(tmp_path / f"{name}.png")
    for source, tiles in (tmp_path, 2), (str(tmp_path), 2), (str(tmp_path / "a.png"), 1):
        assert view.gallery(source).html.count("<img") == tiles
