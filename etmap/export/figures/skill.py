"""Figures that compare models, from their scores or from (observed, predicted) pairs."""

from collections.abc import Mapping
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from etmap.arrays import Array
from etmap.export.figures.canvas import COLOURS, GREY, MARKERS, new_figure, plain
from etmap.metrics import scores

Pairs = Mapping[str, tuple[ArrayLike, ArrayLike]]
_CORRELATION_TICKS = np.array([0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1])

_HEADINGS = {
    "rmse": "RMSE\n(mm/day)",
    "mae": "MAE\n(mm/day)",
    "bias": "Bias\n(mm/day)",
    "r": "r",
    "r2": "R²",
    "nse": "NSE",
}


def scatter_panels(pairs: Pairs, *, title: str, unit: str) -> Figure:
    """Predicted against observed, a panel for each model, on one scale with the 1:1 line."""
    finite = _finite(pairs)
    rows = ceil(len(finite) / 5)
    columns = ceil(len(finite) / rows)
    figure = new_figure(max(2.5 * columns + 0.5, 6), 2.6 * rows + 0.8)
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    top = 1.15 * max(observed.max() for observed, _ in finite.values())
    for panel, (name, (observed, predicted)) in zip(panels, finite.items(), strict=False):
        score = scores(observed=observed, predicted=predicted)
        opacity = float(np.clip(15 / np.sqrt(observed.size), 0.08, 0.8))
        panel.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
        # Wild predictions sit on the frame, so that they are seen without flattening the rest.
        panel.scatter(
            observed, np.clip(predicted, 0, top), s=8, color=COLOURS[0], alpha=opacity, lw=0
        )
        panel.set(xlim=(0, top), ylim=(0, top), aspect="equal")
        panel.set_title(plain(name), fontsize=10)
        label = f"RMSE {score['rmse']:.2f}\nbias {score['bias']:+.2f}"
        panel.text(0.04, 0.96, label, transform=panel.transAxes, va="top", fontsize=8)
    for panel in panels[len(finite) :]:
        panel.remove()
    figure.suptitle(plain(title))
    figure.supxlabel(f"Observed ({plain(unit)})", fontsize=10)
    figure.supylabel(f"Predicted ({plain(unit)})", fontsize=10)
    return figure


def taylor_diagram(pairs: Pairs, *, title: str) -> Figure:
    """Each model's correlation and spread, relative to the observations (Taylor 2001)."""
    points = {
        name: (
            scores(observed=seen, predicted=guess)["r"],
            guess.std() / np.maximum(seen.std(), 1e-12),
        )
        for name, (seen, guess) in _finite(pairs).items()
    }
    reach = float(np.clip(1.1 * max(spread for _, spread in points.values()), 1.25, 2.5))
    figure = new_figure(8, 6)
    axes: Any = figure.add_subplot(projection="polar")
    axes.set_thetagrids(
        np.degrees(np.arccos(_CORRELATION_TICKS)), [f"{r:g}" for r in _CORRELATION_TICKS]
    )
    axes.set(thetamin=0, thetamax=90, rlim=(0, reach))
    axes.grid(alpha=0.4)
    angle, radius = np.meshgrid(np.linspace(0, np.pi / 2, 120), np.linspace(0, reach, 120))
    error = np.hypot(radius * np.cos(angle) - 1, radius * np.sin(angle))
    rings = axes.contour(
        angle, radius, error, [0.25, 0.5, 0.75, 1], colors=GREY, linestyles="dashed", linewidths=0.7
    )
    axes.clabel(rings, fontsize=8)
    axes.plot(0, 1, "k*", markersize=13, clip_on=False, label="observed")
    for (name, (r, spread)), colour, marker in zip(points.items(), cycle(COLOURS), cycle(MARKERS)):
        theta = np.arccos(np.clip(np.nan_to_num(r), 0, 1))
        axes.plot(theta, min(spread, reach), marker, color=colour, clip_on=False, label=plain(name))
    axes.text(np.pi / 4, reach * 1.12, "Correlation", rotation=-45, ha="center", va="center")
    axes.set_xlabel("Standard deviation / observed (dashed: centred RMSE / observed)", labelpad=22)
    figure.legend(loc="outside right center", frameon=False)
    figure.suptitle(plain(title))
    return figure


def _finite(pairs: Pairs) -> dict[str, tuple[Array, Array]]:
    kept = {}
    for name, pair in pairs.items():
        both = np.array(pair, dtype=float)
        observed, predicted = both[:, np.isfinite(both).all(axis=0)]
        if observed.size:
            kept[name] = (observed, predicted)
    return kept


def score_heat_map(scores: pd.DataFrame, *, title: str) -> Figure:
    """A row for each model and a column for each score, darker where the model ranks better."""
    values = scores[list(_HEADINGS)]
    # Ranks, as the scores have different units and one wild model would wash out the rest.
    badness = values.round(2)
    badness[["r", "r2", "nse"]] *= -1
    badness["bias"] = badness["bias"].abs()
    ranks = badness.rank(method="min").to_numpy()
    worst = max(len(scores), 2)

    figure = new_figure(7.5, 0.36 * len(scores) + 1.7)
    axes = figure.add_subplot()
    image = axes.imshow(ranks, cmap="Blues_r", vmin=1, vmax=worst, aspect="auto")
    for (row, column), value in np.ndenumerate(values.to_numpy()):
        text = "–" if np.isnan(value) else f"{round(value, 2) + 0.0:.2f}".replace("-", "−")
        colour = "white" if ranks[row, column] - 1 < 0.4 * (worst - 1) else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(_HEADINGS)), list(_HEADINGS.values()))
    axes.set_yticks(range(len(scores)), [plain(name) for name in scores["model"]])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(image, ticks=[1, worst], label="Rank in each column", shrink=0.7)
    bar.set_ticklabels(["best", "worst"])
    bar.ax.invert_yaxis()
    figure.suptitle(plain(title))
    return figure
