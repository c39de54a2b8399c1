"""Figures for chapter 01: neurons, their decision regions, and gradient descent."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from course_utils import plots
from course_utils.diagrams import boxes
from course_utils.diagrams.boxes import PALE_ORANGE, create_canvas, draw_arrow, draw_box, draw_path


def show_pixel_values(image: np.ndarray, rows: slice, columns: slice) -> None:
    """Show the uint8 `image`, beside the values of `image[rows, columns]`."""
    part = image[rows, columns]
    fig, (whole, close) = plots.figure(1, 2, size=(7, 3.6))
    plots.image(whole, image, "What you see")
    plots.draw_outline(whole, rows.start, columns.start, *part.shape)
    plots.image(close, part, "What the machine is given, inside the square")
    plots.annotate_cells(close, part, np.where(part > 120, "black", "white"), size=8)
    plots.show(fig, "A handwritten digit, and a part of it enlarged to show each pixel's number.")


def show_neuron() -> None:
    """Draw a neuron with three inputs and a step activation."""
    fig, ax = create_canvas(7.4, 2.2)
    total = draw_box(ax, (3.2, 1.1), "add up,\nplus bias $b$", PALE_ORANGE)
    step = draw_box(ax, (5.2, 1.1), "above\nzero?", PALE_ORANGE)
    for index, y in enumerate((1.9, 1.1, 0.3), start=1):
        draw_arrow(ax, draw_box(ax, (0.5, y), f"$x_{index}$"), total, rf"$\times\,w_{index}$", 0.4)
    draw_path(ax, [total, step, draw_box(ax, (6.8, 1.1), "$y$")])
    plots.show(fig, "Three inputs are weighted and summed with a bias, then compared with zero.")


def show_xor_network() -> None:
    """Draw the network that computes XOR from an OR neuron and an AND neuron."""
    fig, ax = create_canvas(7, 2.5)
    inputs = [draw_box(ax, (0.5, y), f"$x_{index}$") for index, y in ((1, 1.75), (2, 0.45))]
    either = draw_box(ax, (3.2, 1.75), "OR\nbias −0.5", PALE_ORANGE)
    both = draw_box(ax, (3.2, 0.45), "AND\nbias −1.5", PALE_ORANGE)
    output = draw_box(ax, (6, 1.1), "XOR\nbias −0.5", PALE_ORANGE)
    for hidden, weight in ((either, "× 1"), (both, "× −1")):
        draw_arrow(ax, hidden, output, weight)
        for source in inputs:
            draw_arrow(ax, source, hidden, "× 1", 0.3)
    for x, name in ((0.5, "inputs"), (3.2, "hidden layer"), (6, "output layer")):
        ax.text(x, 2.35, name, ha="center")
    plots.show(fig, "Two inputs feed an OR neuron and an AND neuron, which feed an output neuron.")


def show_backward_pass() -> None:
    """Draw the worked example: x = 5, w1 = 2, w2 = 0.5 and the target 2."""
    fig, ax = create_canvas(9.6, 2.9)
    values = ["$x = 5$", "$z = 10$", "$h = 10$", "$y = 5$", "$L = 9$"]
    stages = [((0.5 + 2.1 * i, 2.4), text) for i, text in enumerate(values)]
    boxes.draw_chain(ax, stages, [r"$\times\,w_1$", "ReLU", r"$\times\,w_2$", "$(y-2)^2$"])

    def draw_derivative(equation: str, x: float, y: float = 1.5) -> Any:
        return draw_box(ax, (x, y), rf"$\partial L/\partial {equation}$", PALE_ORANGE)

    backward = [*map(draw_derivative, ["L = 1", "y = 6", "h = 3", "z = 3"], [8.9, 6.8, 4.7, 2.6])]
    draw_path(ax, backward, ["× 6", "× 0.5", "× 1"])
    draw_arrow(ax, backward[1], draw_derivative("w_2 = 60", 5.6, 0.3), "× 10")
    draw_arrow(ax, backward[3], draw_derivative("w_1 = 15", 1.4, 0.3), "× 5")
    plots.show(fig, "Values flow from the input to the loss; gradients flow back to each weight.")


def draw_regions(
    ax: Axes, classify: Callable[[Any], Any], points: ArrayLike, labels: ArrayLike, title: str
) -> None:
    """Shade the plane by the output of `classify`, from 0 to 1, and mark the labelled `points`."""
    points, labels = np.asarray(points), np.ravel(labels)
    low, high = points.min() - 0.5, points.max() + 0.5
    coordinates = np.linspace(low, high, 300)
    grid = np.stack(np.meshgrid(coordinates, coordinates), axis=-1)
    outputs = np.reshape(classify(grid.reshape(-1, 2)), grid.shape[:2])
    shades = LinearSegmentedColormap.from_list("", [boxes.PALE_BLUE, "white", PALE_ORANGE], N=16)
    ax.imshow(outputs, shades, vmin=0, vmax=1, origin="lower", extent=(low, high, low, high))
    ax.contour(coordinates, coordinates, outputs, [0.5], colors=plots.GREY, linewidths=1)
    size = 70 if len(points) < 10 else 8
    for k, marker, colour in ((0, "o", plots.BLUE), (1, "^", plots.RED)):
        x, y = points[labels == k].T
        ax.scatter(x, y, s=size, c=colour, marker=marker, label=f"label {k}")
    ax.set(title=title, xlabel="$x_1$", ylabel="$x_2$")
    ax.locator_params(integer=True)
    if not ax.figure.legends:
        ax.figure.legend(*ax.get_legend_handles_labels(), loc="outside lower right", ncols=2)


def show_descents(loss: Callable[[float], Any], paths: Mapping[float, Sequence[float]]) -> None:
    """Plot a single weight's path over its `loss` curve, for each learning rate in `paths`."""
    visited = np.concatenate([*paths.values()])
    weights = np.linspace(visited.min() - 0.3, visited.max() + 0.3, 60).tolist()
    curve = [float(loss(weight)) for weight in weights]
    titles = [f"learning rate {rate}" for rate in paths]
    fig, axes = plots.create_panels(titles, (9, 2.8), xlabel="weight $w$", ylabel="loss")
    for ax, path in zip(axes, paths.values()):
        losses = [float(loss(weight)) for weight in path]
        ax.plot(weights, curve, color=plots.GREY)
        ax.plot(path, losses, "o-", color=plots.RED, lw=1)
        ax.annotate("start", (path[0], losses[0]), (-28, -12), textcoords="offset points")
    plots.show(fig, "Steps on a quadratic loss: too short, converging, and long enough to diverge.")
