"""`etmap crops`."""

import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from etmap.messages import aligned

if TYPE_CHECKING:
    import pandas as pd


def command(
    name: Annotated[
        list[str] | None, Argument(metavar="[NAME]", help="A crop, such as wheat or paddy.")
    ] = None,
) -> None:
    """List FAO-56's crops, or show one crop's coefficients and stage lengths."""
    from etmap.workflow.crops import list_crops

    table = list_crops(" ".join(name) if name else None)
    crops = [rows for _, rows in table.groupby("crop", sort=False)]
    if name:
        lines = [line for rows in crops for line in _in_full(rows)]
    else:
        header = ("crop", "Kc ini", "mid", "end", "days", "stages: initial/development/mid/late")
        lines = [*aligned([header, *map(_in_brief, crops)]), ""]
        lines.append("Common names work too. `etmap crops wheat` shows one crop in full.")
    sys.stdout.write("\n".join(lines) + "\n")


def _in_brief(rows: "pd.DataFrame") -> tuple[str, ...]:
    crop, days = rows.iloc[0], rows["days"].dropna()
    if days.empty:
        return crop["crop"], *_kc(crop), "", "none in FAO-56"
    span = "-".join(map(str, sorted({days.min(), days.max()})))
    more = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
    return crop["crop"], *_kc(crop), span, "/".join(_stages(crop)) + more


def _in_full(rows: "pd.DataFrame") -> Iterator[str]:
    crop = rows.iloc[0]
    kc = "Kc ini {}, mid {}, end {}".format(*_kc(crop))
    yield f"{crop['crop']}: {kc}; height {crop['height']:g} m"
    if crop["source"] != "FAO-56":
        yield f"  FAO-56 lacks this crop. Its coefficients: {crop['source']}."
    if crop["other_names"]:
        yield from textwrap.wrap(
            f"  Also called {crop['other_names']}.", 99, subsequent_indent="  "
        )
    if rows["days"].isna().all():
        yield "  FAO-56 gives no stage lengths. Most annual crops then need a harvest date."
    else:
        header = ("planting", "region", "initial", "development", "mid", "late", "days")
        lengths = [
            (row["planting"], row["region"], *_stages(row), str(row["days"]))
            for _, row in rows.iterrows()
        ]
        yield from aligned([header, *lengths])
    yield ""


def _kc(crop: "pd.Series") -> list[str]:
    return [f"{kc:.2f}" for kc in crop[["kc_ini", "kc_mid", "kc_end"]]]


def _stages(row: "pd.Series") -> list[str]:
    return [str(days) for days in row[["days_ini", "days_dev", "days_mid", "days_late"]]]
