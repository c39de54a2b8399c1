"""Checking a learner's answer, and describing how it differs from the expected one."""

import importlib
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

Answer = Callable[..., Any]
Outcome = Literal["right", "missing", "raises", "shape", "wrong"]


class Verdict(NamedTuple):
    outcome: Outcome
    message: str


class _AnswerRejected(Exception):
    """Ends a check. Its arguments are the fields of a `Verdict`."""


def require_condition(condition: Any, message: str) -> None:
    """Reject the answer with `message` unless `condition` holds."""
    if not condition:
        raise _AnswerRejected("wrong", f"Not yet. {message}")


def _format_value(value: Any) -> str:
    if hasattr(value, "shape"):
        if np.size(value) > 30 or "key" in str(value.dtype):
            return f"<array of shape {value.shape}>"
        is_float = value.dtype.kind == "f"  # adding 0 turns -0.0 into 0.0
        return str((np.asarray(value, float).round(4) + 0 if is_float else value).tolist())
    if isinstance(value, tuple):
        return f"({', '.join(map(_format_value, value))})"
    if isinstance(value, list):
        text = f"[{', '.join(map(_format_value, value))}]"
    elif isinstance(value, dict):
        text = "{" + ", ".join(": ".join(map(_format_value, item)) for item in value.items()) + "}"
    elif hasattr(value, "__name__"):
        text = f"<{value.__name__}>"
    else:
        text = " ".join(repr(float(f"{value:.5g}") if isinstance(value, float) else value).split())
    return text if len(text) <= 120 else f"<{type(value).__name__}>"


def _find_difference(actual: Any, expected: Any, tolerance: float) -> Verdict | None:
    """Describe how `actual` differs from `expected`, in nested tuples, lists and dicts."""
    prefix = f"gave {_format_value(actual)}, but should give"
    mismatch = Verdict("wrong", f"{prefix} {_format_value(expected)}")
    if is_dict := isinstance(expected, Mapping):
        if not isinstance(actual, Mapping) or set(actual) != set(expected):
            return Verdict("shape", f"should give a dict with the keys {list(expected)}")
        actual, expected = [actual[key] for key in expected], list(expected.values())
    if isinstance(expected, tuple | list):
        is_sequence = np.iterable(actual) and not isinstance(actual, str)
        if not is_sequence or len(actual := list(actual)) != len(expected):
            return mismatch._replace(outcome="shape")
        differences = (_find_difference(*pair, tolerance) for pair in zip(actual, expected))
        first = next(filter(None, differences), None)
        return mismatch if first and (is_dict or all(map(np.isscalar, expected))) else first
    if expected is None or isinstance(expected, str | set | frozenset):
        return None if isinstance(actual, type(expected)) and actual == expected else mismatch
    try:
        actual, expected = np.asarray(actual), np.asarray(expected)
    except ValueError:
        return Verdict("shape", f"{prefix} a single array or number")
    if actual.shape != expected.shape:
        return Verdict("shape", f"has shape {actual.shape}, but should have shape {expected.shape}")
    if actual.dtype.kind not in "biuf":
        return mismatch
    is_exact = expected.dtype.kind != "f"
    close = actual == expected if is_exact else np.isclose(actual, expected, tolerance, tolerance)
    if close.all():
        return None
    if expected.size <= 30:
        return mismatch
    index = tuple(np.argwhere(~close)[0].tolist())
    return Verdict("wrong", f"has {actual[index]:.5g} at {index}; expected {expected[index]:.5g}")


def expect_output(
    answer: Answer, args: Sequence[Any], expected: Any, hint: str = "", tolerance: float = 1e-4
) -> None:
    """Reject the answer unless `answer(*args)` gives `expected`, and show the failing case."""
    actual = answer(*(arg.copy() if isinstance(arg, np.ndarray) else arg for arg in args))
    if actual is None and expected is not None:
        raise _AnswerRejected("missing", "Your function returned nothing. Is a `return` missing?")
    if difference := _find_difference(actual, expected, tolerance):
        call = f"{getattr(answer, '__name__', 'answer')}({', '.join(map(_format_value, args))})"
        message = f"Not yet. {call} {difference.message}." + (f"\n  Hint: {hint}" if hint else "")
        raise _AnswerRejected(difference.outcome, message)


def _locate_error(error: Exception, answer: Answer) -> str:
    """Return the number and text of the last line that ran in the cell that defines `answer`."""
    module_name = getattr(getattr(answer, "func", answer), "__module__", None)
    entries = traceback.walk_tb(error.__traceback__)
    own = (entry for entry in entries if entry[0].f_globals.get("__name__") == module_name)
    frames = traceback.StackSummary.extract(own)
    last = next((frame for frame in frames[::-1] if frame.filename == frames[0].filename), None)
    return f"\n  In `{last.name}`, line {last.lineno}: {last.line}" if last else ""


def judge_answer(exercise: str, answer: Answer) -> Verdict:
    """Run the check of an exercise such as "04.conv_parameters"."""
    chapter, name = exercise.split(".")
    run_check = getattr(importlib.import_module(f"{__package__}.ch{chapter}"), name)
    try:
        run_check(answer)
    except _AnswerRejected as rejection:
        return Verdict(*rejection.args)
    except NotImplementedError:
        return Verdict("missing", "Not answered yet. Write your code above and run the cell again.")
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] + _locate_error(error, answer)
        return Verdict("raises", f"Checking your answer raised {type(error).__name__}: {cause}")
    return Verdict("right", "Correct.")


def check(exercise: str, answer: Answer) -> None:
    """Print whether an answer is correct. A wrong one never stops the notebook.

    Args:
        exercise: The exercise's id, such as "04.conv_parameters".
        answer: The learner's function.
    """
    outcome, message = judge_answer(exercise, answer)
    print({"right": "✓", "missing": "○"}.get(outcome, "✗"), message)
