"""A source's whole timeline at some places, or as area means, in bounded memory."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from etmap.arrays import Array
from etmap.maps.grids.et0 import GridEt0
from etmap.maps.grids.source import GridSource
from etmap.maps.grids.times import Steps
from etmap.maps.scenario import ChangedSource
from etmap.maps.source import Source
from etmap.maps.stations.source import StationSource
from etmap.spatial.places import Places

if TYPE_CHECKING:
    from scipy.sparse import csc_array

Fields = dict[str, Array]
# The steps and the places that some fields are of. Each field is shaped (steps, places).
_Piece = tuple[slice, slice, Fields]
_PLACES_AT_ONCE = 8192


def at_places(source: Source, places: Places, *, values_only: bool = False) -> Fields:
    """A source at some places, for every step of its timeline.

    Returns
    -------
    Arrays shaped (steps, places). `value` is always there, with NaN for no value. Unless
    `values_only`, there are also those that the source knows of `half_width` (of the 90 %
    interval), `nearest_km`, and `estimated`, the share of the value that is an estimate.
    """
    shape = len(source.timeline.times), len(places)
    whole: Fields = {}
    for steps, some, fields in _pieces(source, places, values_only):
        for name, values in fields.items():
            if name not in whole:
                whole[name] = np.full(shape, np.nan, np.float32)
            whole[name][steps, some] = values
    return whole


def area_means(
    source: Source, cells: Places, weights: "csc_array", *, values_only: bool = False
) -> Fields:
    """The fields of `at_places`, averaged over the cells that have a value.

    `weights` is by polygon and cell. The arrays are shaped (steps, polygons), and `covered` is the
    share of each polygon that has a value.
    """
    shape = len(source.timeline.times), weights.shape[0]
    sums: Fields = {"covered": np.zeros(shape)}
    for steps, some, fields in _pieces(source, cells, values_only):
        part, known = weights[:, some], ~np.isnan(fields["value"])
        if known.all():
            sums["covered"][steps] += part.sum(axis=1)
        else:
            sums["covered"][steps] += (part @ known.T).T
        for name, values in fields.items():
            if name not in sums:
                sums[name] = np.zeros(shape)
            total = part @ values.T
            if not known.all() or np.isnan(total).any():
                total = part @ np.where(known & ~np.isnan(values), values, 0).T
            sums[name][steps] += total.T
    covered = sums.pop("covered")
    divisor = np.where(covered > 0, covered, np.nan)
    means = {name: total / divisor for name, total in sums.items()}
    for name in means.keys() & {"half_width", "nearest_km"}:
        means[name][means[name] == 0] = np.nan  # no cell has one
    return means | {"covered": covered}


def _pieces(source: Source, places: Places, values_only: bool) -> Iterator[_Piece]:
    if isinstance(source, GridSource):
        return _of_grids(source, places, values_only)
    return _of_any_source(source, places, values_only)


def _of_any_source(source: Source, places: Places, values_only: bool) -> Iterator[_Piece]:
    """A few places at a time, as each remembers what its steps have in common."""
    today = source.today if isinstance(source, ChangedSource) else source
    for left in range(0, len(places), _PLACES_AT_ONCE):
        some, first = slice(left, left + _PLACES_AT_ONCE), 0
        batch = places[some]
        for span in source.timeline.spans:
            values = np.where(source.reaches(batch, span), source.values(batch, span), np.nan)
            fields = {"value": values}
            if not values_only:
                fields["half_width"] = source.half_widths(batch, span)
                fields["nearest_km"] = source.nearest_km(batch, span)
                if isinstance(today, StationSource):
                    fields["estimated"] = today.surface.estimated_share(batch, span)
            yield slice(first, first + len(span.steps)), some, fields
            first += len(span.steps)


def _of_grids(source: GridSource, places: Places, values_only: bool) -> Iterator[_Piece]:
    """A few steps at a time, so that the files are read once and each value is solved once."""
    first = 0
    for span in source.timeline.spans:
        for steps in source.parts(places, span):
            rows = slice(first, first + len(steps.dates))
            if isinstance(source, GridEt0) and not values_only:
                for some, fields in _solved(source, places, steps):
                    yield rows, some, fields
            else:
                yield rows, slice(None), {"value": source.at(places, steps)}
            if span.in_series:
                source.tiles.forget(steps)
            first = rows.stop


def _solved(source: GridEt0, places: Places, steps: Steps) -> Iterator[tuple[slice, Fields]]:
    left, can_be_exact = 0, not (source.method.is_estimate or source.cells.grids.from_mean)
    for solved in source.solved_in_batches(places, steps):
        fields = {"value": solved.et0}
        is_exact = can_be_exact and solved.solution.by(source.method).all()
        # A mean may rest on estimated days, although the mean weather lacks nothing.
        if not is_exact or steps.step != source.times.step:
            fields["half_width"] = solved.half_widths(steps.step)
            fields["estimated"] = (fields["half_width"] > 0).astype(np.float32)
        some = slice(left, left + fields["value"].shape[1])
        yield some, fields
        left = some.stop
