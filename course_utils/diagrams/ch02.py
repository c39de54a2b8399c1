"""Figures for chapter 02."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from course_utils import plots


def show_descent_paths(loss: Callable[[Any], Any], paths: Mapping[str, np.ndarray]) -> None:
    """Plot each of `paths`, (steps, 2), over the contours of a `loss` whose minimum is at zero."""
    grid = np.stack(np.meshgrid(np.linspace(-4.4, 1.6, 80), np.linspace(-1.2, 1.2, 80)))
    titles = [f"{name.capitalize()}: final loss {loss(p[-1]):.1g}" for name, p in paths.items()]
    fig, axes = plots.create_panels(titles, (9.6, 2.8), "first parameter", "second parameter")
    for ax, path in zip(axes, paths.values()):
        ax.contour(*grid, np.sqrt(loss(grid)), 10, colors="#c8ccd2", linewidths=0.8)
        ax.plot(*path.T, ".-", color=plots.BLUE, lw=0.8, ms=4)
        ax.plot(0, 0, "*", color=plots.RED, ms=11)
    plots.show(fig, "Plain descent zigzags and stops short; momentum and Adam reach the bottom.")
