"""From one field's irrigations to the need of a scheme, whose fields take turns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from etmap.arrays import Array, Indices, mean_known
from etmap.crops.climate import CropClimate
from etmap.crops.local_seasons import LocalSeason
from etmap.crops.need import CropNeed, SchemeNeed
from etmap.crops.soil.seasons import FieldBalance, field_balances
from etmap.settings.water import SoilSettings

_LEAST_USE = 0.05  # of crop ET, in a decade whose rain covers it all; a dry spell may still come


def scheme_need(
    seasons: Sequence[LocalSeason],
    climate: CropClimate,
    settings: SoilSettings,
    *,
    with_days: bool = False,
) -> SchemeNeed:
    """Each crop's need: by the balance of its soil if it has one, and otherwise by decade."""
    need = SchemeNeed.of(seasons, climate)
    on_soil = [row for row, season in enumerate(need.seasons) if season.roots]
    if not on_soil:
        return need
    balances = field_balances(
        [seasons[row] for row in on_soil],
        [need.crops[row].kc[0] for row in on_soil],
        climate.soil_record,
        settings,
        with_days=with_days,
    )
    crops = list(need.crops)
    for row, field in zip(on_soil, balances, strict=True):
        crops[row] = _from_balance(crops[row], field, settings)
    return replace(need, crops=crops)


def _from_balance(plain: CropNeed, field: FieldBalance, settings: SoilSettings) -> CropNeed:
    """The balance gives how much water there is, and the plain need when the crop uses it."""
    rows, totals = len(plain.decades.decade), field.totals
    irrigated = field.by_decade[:, :rows]
    irrigated = np.pad(irrigated, [(0, 0), (0, rows - irrigated.shape[1]), (0, 0)])
    field = replace(field, by_decade=irrigated)
    leaching = totals.leaching_mm[:, None]
    kept_rain = np.maximum(totals.rain_mm - totals.drainage_mm + totals.leaching_mm, 0)[:, None]
    season_etc = totals.etc_mm[:, None]
    if len(plain.etc) == 1:
        irrigated, leaching, kept_rain, season_etc = (
            mean_known(each, axis=0)[None] for each in (irrigated, leaching, kept_rain, season_etc)
        )
    # The plain arrays are by calendar year, and the balance is by the year of planting.
    years_on = (plain.decades.decade[0] + np.arange(rows)) // 36
    years_on -= years_on[np.argmax(plain.decades.days.any(axis=1))]
    etc, rain = _shifted(plain.etc, -years_on), _shifted(plain.rain, -years_on)
    use = np.maximum(etc - rain, _LEAST_USE * etc)
    total = irrigated.sum(axis=1, keepdims=True)
    if not settings.turn_days:
        need = _taken_in_turn(irrigated, use)
    elif settings.depth:
        need = total * _shares(plain.decades.land_days[None])
    else:
        need = total * _shares(use)
    need = need * (1 + leaching / np.maximum(total, 1e-6)) + plain.decades.paddy_mm
    return replace(
        plain,
        etc=_shifted(season_etc * _shares(etc), years_on),
        rain=_shifted(kept_rain * _shares(rain), years_on),
        irrigation=_shifted(need, years_on),
        season_mm=need.sum(axis=1, keepdims=True),
        field=field,
    )


def _taken_in_turn(irrigated: Array, use: Array) -> Array:
    """Each irrigation spread before and after its date, at the rate at which the crop uses water.

    That is how long it takes to go round the fields. Both arrays are (year, decade, place).
    """
    room = np.maximum(use, irrigated.sum(axis=1, keepdims=True) * _shares(use))
    backwards = np.s_[:, ::-1]
    earlier, left = _queued(irrigated[backwards] / 2, room[backwards], 0)
    room = room - earlier[backwards]
    later, left = _queued(irrigated / 2, room, left)
    # What the harvest leaves no time for comes earlier.
    rest, _ = _queued(np.zeros_like(irrigated), (room - later)[backwards], left)
    return np.asarray(later + (earlier + rest)[backwards])


def _queued(arriving: Array, room: Array, waiting: Array | float) -> tuple[Array, Array]:
    """What each decade delivers of the water that waits, and what waits after the last."""
    delivered = np.empty_like(room)
    for row in range(room.shape[1]):
        waiting = waiting + arriving[:, row]
        delivered[:, row] = np.minimum(waiting, room[:, row])
        waiting = waiting - delivered[:, row]
    return delivered, np.asarray(waiting)


def _shares(by_decade: Array) -> Array:
    return np.asarray(by_decade / np.maximum(by_decade.sum(axis=1, keepdims=True), 1e-6))


def _shifted(by_decade: Array, years: Indices) -> Array:
    """With each decade moved on by its number of years."""
    source = (np.arange(len(by_decade))[:, None] - years) % len(by_decade)
    return np.asarray(by_decade[source, np.arange(len(years))])
