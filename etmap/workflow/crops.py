"""`etmap crops`: the bundled crops and their stage lengths."""

import pandas as pd

from etmap.crops.catalogue import (
    KC_COLUMNS,
    STAGE_COLUMNS,
    StageLengths,
    catalogue,
    crops_named,
    suggestions,
)
from etmap.errors import InputError


def list_crops(name: str | None = None) -> pd.DataFrame:
    """List the crops, with their coefficients and stage lengths (FAO-56 Tables 12 and 11).

    Parameters
    ----------
    name : str, optional
        A common name, such as `wheat` or `paddy`. Only the entries that it may mean are listed.

    Returns
    -------
    DataFrame
        A row for each `crop` and set of stage lengths: the book's `planting` month and `region`,
        `days_ini`, `days_dev`, `days_mid`, `days_late` and their sum `days`, `kc_ini`, `kc_mid`,
        `kc_end`, the `height` in m, `other_names`, and the `source` of the coefficients. A crop
        with no lengths has one row, without them. A `region` says so if its lengths are estimates.
    """
    crops = catalogue() if name is None else crops_named(name)
    if not crops:
        raise InputError(
            f"There is no crop {name!r}.{suggestions(str(name))} `etmap crops` lists them all."
        )
    rows = []
    for crop in crops:
        kc = dict(zip(KC_COLUMNS, crop.kc, strict=True))
        figures = {**kc, "height": crop.height, "other_names": ", ".join(crop.other_names)}
        figures["source"] = crop.source
        lengths = [
            {"planting": each.planting, "region": _region(each)}
            | dict(zip((*STAGE_COLUMNS, "days"), (*each.days, sum(each.days)), strict=True))
            for each in crop.stage_lengths
        ]
        rows += [{"crop": crop.name, **stages, **figures} for stages in lengths or [{}]]
    days = [*STAGE_COLUMNS, "days"]
    columns = ["crop", "planting", "region", *days, *KC_COLUMNS, "height", "other_names"]
    return pd.DataFrame(rows, columns=[*columns, "source"]).astype(dict.fromkeys(days, "Int64"))


def _region(lengths: StageLengths) -> str:
    return f"{lengths.region} (an estimate)" if lengths.is_estimate else lengths.region
