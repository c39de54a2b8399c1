"""Each check passes the chapter's own solution, and rejects its stub and plausible mistakes."""

import importlib
import re
from typing import NamedTuple

import pytest

from course_utils.exercises.checker import judge_answer
from tools.definitions import load_definitions
from tools.notebooks import get_tags, list_chapters, read_notebook


class Exercise(NamedTuple):
    chapter: str
    name: str
    function: str
    stub: str
    solution: str


def list_exercises(path):
    cells = read_notebook(path).cells
    stubs = [cell.source for cell in cells if "exercise" in get_tags(cell)]
    solutions = [cell.source for cell in cells if "solution" in get_tags(cell)]
    for stub, solution in zip(stubs, solutions, strict=True):
        call = re.search(r'^check\(\s*"(\d\d)\.(\w+)",\s*(\w+),?\s*\)', stub, re.MULTILINE)
        code = re.search(r"```python\n(.*?)```", solution, re.DOTALL)[1]
        yield Exercise(*call.groups(), stub[: call.start()], code)


def judge_source(exercise, source):
    namespace = dict(vars(load_definitions(exercise.chapter)))
    exec(source, namespace)
    return judge_answer(f"{exercise.chapter}.{exercise.name}", namespace[exercise.function])


EXERCISES = [exercise for path in list_chapters() for exercise in list_exercises(path)]
each_exercise = pytest.mark.parametrize(
    "exercise", EXERCISES, ids=lambda exercise: f"ch{exercise.chapter}-{exercise.name}"
)


@pytest.mark.parametrize("path", list_chapters(), ids=lambda path: f"ch{path.name[:2]}")
def test_chapter_has_three_to_five_exercises(path):
    chapters = [exercise.chapter for exercise in list_exercises(path)]
    assert 3 <= len(chapters) <= 5
    assert set(chapters) == {path.name[:2]}


@each_exercise
def test_solution_passes(exercise):
    assert judge_source(exercise, exercise.solution) == ("right", "Correct.")


@each_exercise
def test_stub_is_unanswered(exercise):
    assert judge_source(exercise, exercise.stub).outcome == "missing"


@each_exercise
def test_plausible_mistakes_are_rejected(exercise):
    module = importlib.import_module(f"tests.mistakes.ch{exercise.chapter}")
    mistakes = module.MISTAKES[exercise.name]
    assert len(mistakes) >= 2
    for original, replacement in mistakes:
        assert original in exercise.solution
        outcome, message = judge_source(exercise, exercise.solution.replace(original, replacement))
        assert outcome in ("wrong", "shape", "raises"), f"accepted {replacement!r} for {original!r}"
        assert "NameError" not in message
