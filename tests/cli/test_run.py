"""`cbirlab run`: its report, its record, its parameters and its refusals."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from cbirlab import CbirlabError
from cbirlab.cli import markup, notebooks, parameters
from cbirlab.cli.run import run_notebooks

COMMAND = [sys.executable, "-m", "cbirlab", "run"]
SAVES = """from cbirlab._support.files import save
save(f"{figures}/%s.csv", f"seed,size,data,protocol\\n{seed},{size!r},d,p\\n", "csv")"""


@pytest.fixture(autouse=True)
def in_a_new_folder(photos, monkeypatch):
    monkeypatch.chdir(photos.parent)


def write_notebook(name, *code, declares="size = 1"):
    cells = [new_code_cell(declares, metadata={"tags": ["parameters"]}), *map(new_code_cell, code)]
    cells[-1].outputs = [new_output("stream", text="an old output")]
    nbformat.write(new_notebook(cells=cells), f"{name}.ipynb")
    return f"{name}.ipynb"


def run(*names, **options):
    return run_notebooks(names, **{"dataset": "photos", "out": Path("out"), **options})


def read_record():
    return json.loads(Path("out/figures/record.json").read_text())


def test_the_report_opens_offline_and_names_each_failing_cell():
    failing = [
        write_notebook("raises", "1 / 0", "2"),
        write_notebook("dies", "import os; os._exit(1)"),
    ]

    command = [*COMMAND, "0", *failing, "--dataset", "photos"]
    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 1
    assert "✓ 00_start_here" in done.stdout
    assert "raises failed in cell [3], which begins `1 / 0`: ZeroDivisionError" in done.stdout
    assert "dies failed in cell [3], which begins `import os" in done.stdout
    out = Path("runs/photos")
    assert "an old output" not in (out / "raises.html").read_text()
    links = set(re.findall(r'href="([^"#]+)', (out / "index.html").read_text()))
    assert {"00_start_here.html", "figures/00_pr_curves.pdf", "figures/00_pr_curves.csv"} <= links
    assert all((out / link).exists() for link in links)
    page = (out / "00_start_here.html").read_text()
    assert not re.search(r"(src=|import\(|<link[^>]*href=)[\"']?https?:", page)
    record = json.loads((out / "figures/record.json").read_text())
    assert (record["seed"], record["data"]["images"], record["data"]["skipped"]) == (0, 10, 1)
    assert [run["passed"] for run in record["notebooks"].values()] == [True, False, False]
    assert str(Path.cwd()) not in json.dumps(record)


def test_each_notebook_keeps_the_record_of_its_own_run(photos):
    pets = str(photos.rename("pets {2024}"))
    first, second = write_notebook("first", SAVES % "a"), write_notebook("{2}", SAVES % "b")
    assert run(first, dataset=pets, seed=1)
    assert run(second, dataset=pets, seed=2, options=[("size", "8")])
    record = read_record()
    assert "seed" not in record
    assert {
        name: (run["seed"], run["parameters"], [*run["files"]])
        for name, run in record["notebooks"].items()
    } == {"first": (1, {"size": 1}, ["a.csv"]), "{2}": (2, {"size": 8}, ["b.csv"])}
    assert len(record["notebooks"]["first"]["code"]["package_sha256"]) == 64
    page = Path("out/index.html").read_text()
    assert all(text in page for text in ("first.html", "seed 1", "seed 2, size = 8", "a.csv"))

    # A failed run does not inherit an earlier table, and a changed table belongs to no run.
    Path("out/figures/b.csv").write_text("changed")
    assert not run(write_notebook("first", "1 / 0"), dataset=pets, seed=2)
    record = read_record()
    assert [run["files"] for run in record["notebooks"].values()] == [{}, {}]
    assert record["unrecorded"] == ["a.csv", "b.csv"] and "seed" not in record
    assert "figures/" not in Path("out/index.html").read_text()


@pytest.mark.parametrize(
    "name",
    [
        *("00_start_here.ipynb", "00_start_here.html", "index.html"),
        *("figures/record.json", "figures/00_pr_curves.png"),
    ],
)
def test_a_users_file_stops_the_run_before_it_starts(name):
    Path("out/figures").mkdir(parents=True)
    Path("out", name).write_text("my homework")
    with pytest.raises(CbirlabError, match=f"Nothing was run.*{name}"):
        run("00")
    assert [path.read_text() for path in Path("out").rglob("*.*")] == ["my homework"]


def test_two_notebooks_may_not_share_a_page():
    Path("other").mkdir()
    for names in (["a", "other/a"], ["index"]):
        with pytest.raises(CbirlabError, match="Rename a notebook"):
            run(*map(write_notebook, names))


def test_a_file_that_is_no_notebook_is_named():
    with pytest.raises(CbirlabError, match=r"20\.png is damaged, or is not a notebook"):
        run("photos/red/20.png")


def test_a_parameter_goes_only_to_the_notebooks_that_declare_it():
    names = [
        write_notebook("one", "assert (size, seed) == (-2, 5) and 'name' not in dir()"),
        write_notebook("two", "assert name == '\"{x}\\\\ é'", declares="name: str = 'a'"),
    ]
    given = ["-p", "size", "-2", "-p", "name", '"{x}\\ é', "-p", "seed", "5"]
    subprocess.run([*COMMAND, *names, "--dataset", "photos", *given], check=True)


def test_an_unknown_parameter_is_refused_with_the_known_ones():
    with pytest.raises(CbirlabError, match=r"'sise'\. one has dataset, seed, figures, size"):
        run(write_notebook("one"), options=[("sise", "2")])
    assert not Path("out").exists()


def test_values_are_typed_as_papermill_types_them():
    from papermill.cli import _resolve_type

    for text in ("8", "-1", "0.5", "1e3", "True", "true", "None", "euclidean", "", "007", "[x"):
        assert repr(parameters.typed(text)) == repr(_resolve_type(text))
    defaults = {"sizes": (1, 2), "folder": "a", "grid": None}
    given = {"sizes": "4,8", "folder": "[2024]", "grid": "[1]"}
    assert parameters.settings(given, defaults) == {
        "sizes": [4, 8],
        "folder": "[2024]",
        "grid": [1],
    }
    with pytest.raises(CbirlabError, match="takes a list"):
        parameters.settings({"sizes": "four"}, defaults)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_one_ctrl_c_ends_the_kernel_and_starts_no_other():
    deaf = """import os, pathlib, signal, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
pathlib.Path("draft").write_text(str(os.getpid())); os.rename("draft", "pid"); time.sleep(900)"""
    names = [write_notebook("done"), write_notebook("slow", deaf), write_notebook("waits")]
    process = subprocess.Popen(
        [*COMMAND, *names, "--dataset", "photos", "--out", "out"],
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        while "done" not in process.stdout.readline() and process.poll() is None:
            pass
        while not Path("pid").exists() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 130 and "Traceback" not in errors
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
    assert sorted(path.stem for path in Path("out").glob("*.html")) == ["done", "index"]


def test_formulas_are_typeset_without_a_script():
    text = r"$a<b_1$ and `$HOME$`, then" + "\n\n" + r"$$\frac{1}{2}$$ and a slip: $x^$"
    page = markup.notebook_html(new_notebook(cells=[new_markdown_cell(text)]), str)
    assert "<msub><mi>b</mi><mn>1</mn></msub>" in page and "<mfrac>" in page
    assert "<code>$HOME$</code>" in page and "<code>x^</code>" in page


@pytest.mark.parametrize("path", notebooks.originals(), ids=lambda path: path.stem)
def test_every_formula_of_the_course_converts(path):
    prose = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown"]
    body = markup.notebook_html(new_notebook(cells=prose), str)
    # A command that the converter does not know would be printed with its backslash.
    assert re.findall(r">\\[a-zA-Z]+|<mi>&amp;|<code>[^<]*\\[a-zA-Z]{3}", body) == []


@pytest.mark.skipif(os.name != "posix", reason="the documented sweep is a shell script")
def test_the_documented_sweep_gives_one_table():
    page = (Path(__file__).parents[2] / "docs/running.md").read_text(encoding="utf-8")
    (script,) = re.findall(r"## A sweep.*?```sh\n(.*?)```", page, re.S)
    # Only as far as the table that is gathered, and on ten images, to keep the test quick.
    notebook = nbformat.read(notebooks.find(["01"])[0], 4)
    last = next(i for i, cell in enumerate(notebook.cells) if '"accuracy", acc' in cell.source)
    del notebook.cells[last + 1 :]
    nbformat.write(notebook, "01")
    command = f'cbirlab() {{ "{sys.executable}" -m cbirlab "$@" --dataset photos; }}\n{script}'
    subprocess.run(["sh", "-ec", command], check=True)
    table = pd.read_csv("sweep.csv")
    rows = table.groupby(["codebook_size", "metric"]).size()
    assert [*rows.index] == [(n, m) for n in (4, 16) for m in ("euclidean", "manhattan")]
    assert rows.nunique() == 1 and table["mean"].between(0, 1).all()
