"""Rules about the project as a whole."""

import ast
import doctest
import importlib
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import yaml

import cbirlab
from cbirlab.data.sample import PHOTOGRAPHS
from cbirlab.evaluate import claims

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]
PUBLIC = ["data", "distances", "segment", "features", "learn", "search", "evaluate", "view"]
LAYERS = ["_support", *PUBLIC, "course", "cli"]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_flow_one_way(layer):
    forbidden = [f"cbirlab.{later}" for later in LAYERS[LAYERS.index(layer) + 1 :]]
    if layer != "course":
        forbidden += ["cbirlab.course"]
    if layer not in ("view", "course"):
        forbidden += ["matplotlib", "seaborn", "ipywidgets"]
    for path in (ROOT / "cbirlab" / layer).rglob("*.py"):
        assert not [name for name in imported_by(path) if name.startswith(tuple(forbidden))], path


@pytest.mark.parametrize("layer", PUBLIC)
def test_every_public_name_exists(layer):
    package = getattr(cbirlab, layer)
    assert all(hasattr(package, name) for name in package.__all__)


def test_conda_and_pip_install_the_same_packages_and_all_are_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    conda = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert {*conda[1:-2], *conda[-1]["pip"][:-1]} == set(project["dependencies"])

    pins = (ROOT / "constraints.txt").read_text().lower().replace("_", "-").split()
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", pin) for pin in pins)
    wanted = sum(project["optional-dependencies"].values(), project["dependencies"])
    assert {re.match(r"[\w-]+", name)[0] for name in wanted} <= {p.split("==")[0] for p in pins}


def test_binder_finds_the_pins():
    requirements = ROOT / ".binder/requirements.txt"
    # pip looks for a nested file beside the one that names it.
    (pins,) = re.findall(r"^--constraint (.*)", requirements.read_text(), re.M)
    assert (requirements.parent / pins).samefile(ROOT / "constraints.txt")


def tagged(path, tag):
    cells = nbformat.read(path, 4).cells
    return [cell.source for cell in cells if tag in cell.metadata.get("tags", [])]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_small_and_stored_with_the_samples_outputs(path):
    notebook = nbformat.read(path, 4)
    assert path.stat().st_size < 2_000_000
    assert "widgets" not in notebook.metadata
    assert len(tagged(path, "parameters")) == len(tagged(path, "imports")) == 1
    assert all(words in notebook.cells[0].source for words in ("**You need**", "**It takes**"))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "sample is a demonstration" in str(outputs)
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_solutions_pass_the_exercises(path, capsys):
    names, checks = {}, tagged(path, "exercise-check")
    solutions = (ROOT / "solutions" / f"{path.stem}.py").read_text(encoding="utf-8")
    for source in [*tagged(path, "imports"), *tagged(path, "exercise"), solutions, *checks]:
        exec(source, names)
    marks = [line[0] for line in capsys.readouterr().out.splitlines()]
    assert len(checks) >= 2
    assert marks == ["✓"] * len(checks)


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in sorted((ROOT / "cbirlab").rglob("*.py"))
        if b">>> " in path.read_bytes()
    ],
)
def test_the_examples_in_docstrings_are_right(module):
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    assert doctest.testmod(importlib.import_module(module), optionflags=flags).failed == 0


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.stem)
def test_the_examples_in_the_docs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    assert len(names) > 1


def anchors(page):
    """What GitHub makes of a page's headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_between_the_docs_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_lists_every_page():
    listed = {target for target, _ in links(ROOT / "README.md")}
    assert [page.name for page in MANUAL if page.resolve() not in listed] == []


def test_the_scripts_and_benchmarks_that_the_docs_name_exist():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    sections = re.findall(r"""BENCH=["']?(?:--large )?(\w+)""", text)
    paths = re.findall(r"\b(?:scripts|benchmarks|tests)/[\w/]+\.\w+", text)
    paths += [f"benchmarks/bench_{name}.py" for name in sections]
    assert sections and [path for path in paths if not (ROOT / path).exists()] == []


def recorded_scores(dataset, table):
    scores = pd.read_csv(ROOT / "figures" / dataset / f"{table}.csv", index_col="method")["mean"]
    return scores.map("{:.3f}".format).to_dict()


def test_the_readmes_headline_figures_are_the_recorded_ones():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \|.*\| (\d\.\d+) \| (\d\.\d+) \|$", readme, re.M)
    assert {name: score for name, score, _ in rows} == recorded_scores("wang", "06_map")
    assert {name: score for name, _, score in rows} == recorded_scores("walsh20", "06_map")

    prose = " ".join(readme.split())
    plain = recorded_scores("wang", "06_reranking")["classic, not re-ranked"]
    assert f"without it, `classic` scores {plain} on Wang" in prose
    verdicts = [verdict for paper in claims.PAPERS for verdict in claims.recorded(paper)["verdict"]]
    hold, fail, untested = map(verdicts.count, claims.VERDICTS)
    assert f"{len(verdicts)} claims, [{hold} hold on Wang, {fail} do not and {untested} " in prose


def dotted_names(text):
    """Such as `features.mpeg7.PARTS`, in code quotes. File names such as `search.py` are not."""
    quoted = " ".join(re.findall(r"`([^`\n]+)`", text))
    names = re.findall(rf"(?<![\w./-])(?:cbirlab|{'|'.join(PUBLIC)})(?:\.\w+)+", quoted)
    return [name for name in names if not re.search(r"\.(py|pyi|csv|html|md|zip|index)$", name)]


def names_in_the_api_table():
    table = (ROOT / "docs/api.md").read_text(encoding="utf-8").partition("## Names")[2]
    package = ""
    for first, names in re.findall(r"^\|(.*?)\|(.*?)\|", table, re.M):
        package = first.strip(" `") or package
        yield from (f"{package}.{name}" for name in re.findall(r"`([\w.]+)", names))


def test_every_name_in_the_docs_resolves():
    texts = [page.read_text(encoding="utf-8") for page in PAGES]
    for path in NOTEBOOKS:
        texts += [c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown"]
    names = {*dotted_names("\n".join(texts)), *names_in_the_api_table()}
    assert len(names) > 80
    # In a new process, and with each package's modules forgotten before each name, since a module
    # that something else has imported would answer to its dot anyway.
    program = """
import functools, inspect, sys, cbirlab
for name in sys.argv[1:]:
    for title, package in list(sys.modules.items()):
        if title.startswith("cbirlab") and "__getattr__" in vars(package):
            for key, _ in filter(lambda item: inspect.ismodule(item[1]), [*vars(package).items()]):
                delattr(package, key)
    try:
        functools.reduce(getattr, name.removeprefix("cbirlab.").split("."), cbirlab)
    except AttributeError:
        print(name)
"""
    command = [sys.executable, "-c", program, *sorted(names)]
    assert subprocess.check_output(command, text=True).split() == []


def direct_writes(path):
    """Calls that write a file at a path. Saving to an open `file` or `buffer` is not one."""
    calls = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)]
    writes = (
        r"\.write_(text|bytes)\(|\bopen\((.*, )?'[wax]b?'|^nbformat\.write\(|^np\.save"
        r"|^shutil\.(copy2?|copyfile|copytree|move)\(|\b(overwrite|_replace_file)\("
        r"|\.(savefig|to_csv|to_json)\((?!\w+=|\)|buffer|file\b)"
    )
    return [text for text in map(ast.unparse, calls) if re.search(writes, text)]


def test_every_writer_saves_through_the_one_function():
    exempt = {
        "_support/files.py": "is that function",
        "_support/cache_claims.py": "keeps the cache's own notes",
        "_support/cache_space.py": "keeps the cache's own notes",
        "cli/lab.py": "proves by its ledger that a copy is unedited",
        "cli/refresh.py": "is asked to rewrite the originals",
        "cli/run.py": "copies figures that are stamped already, after the same check",
        "data/archives.py": "fills a new staging folder",
        "data/download.py": "fills a new staging folder",
        "course/own_photos_lessons.py": "fills a new temporary folder",
    }
    package = ROOT / "cbirlab"
    found = {p.relative_to(package).as_posix(): direct_writes(p) for p in package.rglob("*.py")}
    assert found["_support/files.py"]
    assert {name: calls for name, calls in found.items() if calls and name not in exempt} == {}


def test_the_replication_report_is_what_the_recorded_tables_give(tmp_path):
    command = [sys.executable, "-m", "cbirlab", "replicate", "wang", "walsh20", "--recorded"]
    subprocess.run(command, cwd=tmp_path, check=True)
    page = (tmp_path / "replication.md").read_text(encoding="utf-8")
    assert page == (ROOT / "docs/replication.md").read_text(encoding="utf-8")
    assert len(re.findall(r"^\|.*\*\*(holds|does not hold)\*\*", page, re.M)) >= 16


def test_the_docs_credit_every_photograph_of_the_sample():
    page = (ROOT / "docs/datasets.md").read_text(encoding="utf-8").lower()
    for photograph in PHOTOGRAPHS.values():
        assert all(part in page for part in photograph.credit.lower().split(", "))


def test_every_public_package_finds_its_modules_by_a_dot():
    root = Path(cbirlab.__file__).parent
    for layer in PUBLIC:
        for path in (root / layer).rglob("__init__.py"):
            name = ".".join(path.parent.relative_to(root.parent).parts)
            assert "__getattr__" in vars(importlib.import_module(name)), name
