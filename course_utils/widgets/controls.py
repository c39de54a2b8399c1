"""A panel's inputs. `parse_value` converts the browser's value to the function's argument."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_utils.errors import InputError


class Control:
    def parse_value(self, raw: Any) -> Any:
        return raw


@dataclass
class Slider(Control):
    """A slider, whose argument is an int if `step` is an int, and otherwise a float.

    Args:
        label: The text beside the control.
        low: The minimum value.
        high: The maximum value.
        value: The initial value.
        step: The interval between values.
        play: Whether to add Step and Play buttons.
    """

    label: str
    low: float
    high: float
    value: float
    step: float = 1
    play: bool = False

    def parse_value(self, raw: float) -> float:
        return round(raw) if isinstance(self.step, int) else float(raw)


@dataclass
class Text(Control):
    """A text box, whose argument is a str.

    Args:
        label: The text beside the control.
        value: The initial text.
        limit: The maximum number of characters.
    """

    label: str
    value: str = ""
    limit: int = 40

    def parse_value(self, raw: str) -> str:
        if len(raw) > self.limit:
            raise InputError(f"{self.label}: at most {self.limit} characters fit, got {len(raw)}.")
        return raw


@dataclass
class Choice(Control):
    """A drop-down list, whose argument is the selected option.

    Args:
        label: The text beside the control.
        options: The strings to select from.
        value: The initial option; by default, the first.
    """

    label: str
    options: Sequence[str]
    value: str = ""

    def __post_init__(self) -> None:
        self.value = self.value or self.options[0]


@dataclass
class Button(Control):
    """A button, whose argument is the click count, which can serve as a random seed.

    Args:
        label: The text on the button.
        value: The initial count.
    """

    label: str
    value: int = 0


@dataclass
class Pad(Control):
    """A drawing pad, whose argument is float32 (rows, columns), from 0 (background) to 1.

    Args:
        label: The text beside the control.
        value: The initial drawing, (rows, columns).
        brush: The brush radius in cells; 0 fills whole cells.
    """

    label: str
    value: ArrayLike
    brush: float = 0.0

    def parse_value(self, raw: ArrayLike) -> np.ndarray:
        return np.array(raw, np.float32)


@dataclass
class Numbers(Control):
    """An editable matrix, whose argument is float32 (rows, columns).

    Args:
        label: The text beside the control.
        value: The initial matrix, (rows, columns).
        presets: Named matrices of that shape, offered in a drop-down list.
    """

    label: str
    value: ArrayLike
    presets: Mapping[str, ArrayLike] = field(default_factory=dict)

    def parse_value(self, raw: ArrayLike) -> np.ndarray:
        numbers = np.array(raw, float)
        if not (np.abs(numbers) <= 1e6).all():
            raise InputError(f"{self.label}: every entry needs a number from -1e6 to 1e6.")
        return numbers.astype(np.float32)
