"""The assignments through nbgrader itself, from release to grades."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from cbirlab.cli.notebooks import kernel_environment, originals

if not os.environ.get("CBIRLAB_REQUIRE_EXTRAS"):
    pytest.importorskip("nbgrader")

ROOT = Path(__file__).parents[2]
SOURCES = {path.stem: path for path in sorted((ROOT / "assignments/source").glob("*/*.ipynb"))}
# For each task, a piece of its solution and what a student might plausibly write there.
MISTAKES = json.loads(Path(__file__).with_name("mistakes.json").read_text())


def nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    variables = os.environ | kernel_environment()
    done = subprocess.run(command, cwd=course, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    course = tmp_path_factory.mktemp("course") / "assignments"
    shutil.copytree(ROOT / "assignments/source", course / "source")
    shutil.copy(ROOT / "assignments/nbgrader_config.py", course)
    nbgrader(course, "generate_assignment", "*", "--force")
    return course


def cells_of(path):
    return {cell.metadata.nbgrader.grade_id: cell for cell in nbformat.read(path, 4).cells}


def test_every_notebook_has_an_assignment_and_there_is_a_final_project():
    assert [*SOURCES] == [*(path.stem for path in originals()), "final_project"]


@pytest.mark.parametrize("name", SOURCES)
def test_students_get_no_solution_and_no_hidden_test(released, name):
    given = cells_of(released / "release" / name / f"{name}.ipynb")
    for key, cell in cells_of(SOURCES[name]).items():
        visible = re.sub(r" *### BEGIN.*### END[A-Z ]*", "", cell.source, flags=re.S).strip()
        if key == "answer":
            assert given[key].source == "YOUR ANSWER HERE"
        elif cell.metadata.nbgrader.solution:
            stub = f"{visible}\n    # YOUR CODE HERE\n    raise NotImplementedError()"
            assert given[key].source.strip() == stub
        else:
            assert given[key].source.strip() == visible
            assert (visible != cell.source) == cell.metadata.nbgrader.grade
        assert not given[key].get("outputs")


def hand_in(course, student, name):
    notebook = nbformat.read(course / "release" / name / f"{name}.ipynb", 4)
    solutions = cells_of(SOURCES[name])
    for cell in notebook.cells:
        key = cell.metadata.nbgrader.grade_id
        if cell.metadata.nbgrader.solution and student != "empty":
            cell.source = solutions[key].source
            if student == "wrong" and key != "answer":
                right, wrong = MISTAKES[name][key]
                assert right in cell.source
                cell.source = cell.source.replace(right, wrong)
    folder = course / "submitted" / student / name
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / f"{name}.ipynb")


def test_solutions_earn_every_point_and_empty_or_wrong_answers_none(released, tmp_path):
    from nbgrader.api import Gradebook

    course = shutil.copytree(released, tmp_path / "course")
    for name in SOURCES:
        for student in ("right", "empty", "wrong"):
            hand_in(course, student, name)
    nbgrader(course, "autograde", "*")

    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "cbirlab") as book:
        for name in SOURCES:
            right, empty, wrong = (
                book.find_submission(name, s) for s in ("right", "empty", "wrong")
            )
            assert right.code_score == right.max_code_score >= 10, name
            assert (empty.score, wrong.code_score) == (0, 0), name
            assert right.needs_manual_grade and not empty.needs_manual_grade
            words = book.find_grade("answer", name, name, "right")
            words.manual_score = words.max_score
            book.db.commit()
            assert right.score == right.max_score
            # Nothing else in the notebook may fail for a student who has it all right.
            graded = cells_of(course / "autograded/right" / name / f"{name}.ipynb").values()
            outputs = [output for cell in graded for output in cell.get("outputs", [])]
            assert not [output for output in outputs if output.output_type == "error"], name
