"""The figures of `etmap compare` that no other comparison draws."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from etmap.export.figures.canvas import new_figure, plain

_HEADINGS = {
    "rmse": "RMSE\n(mm/day)",
    "mae": "MAE\n(mm/day)",
    "bias": "Bias\n(mm/day)",
    "r": "r",
    "r2": "R²",
    "nse": "NSE",
}


def score_heat_map(scores: pd.DataFrame, *, title: str) -> Figure:
    """A row for each model and a column for each score, darker where the model ranks better."""
    values = scores[list(_HEADINGS)]
    # Ranks, as the scores have different units and one wild model would wash out the rest.
    badness = values.round(2).assign(
        **{name: -values[name].round(2) for name in ("r", "r2", "nse")}
    )
    ranks = badness.assign(bias=badness["bias"].abs()).rank(method="min").to_numpy()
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
