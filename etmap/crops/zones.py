"""The need of a scheme's zones, as tables. A zone is a station, a place or part of a region."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.crops.catalogue import KC_COLUMNS, STAGE_COLUMNS
from etmap.crops.climate import CropClimate
from etmap.crops.decades import date_label
from etmap.crops.need import CropNeed, crop_need
from etmap.crops.plan import PADDY_COLUMNS, Calendar
from etmap.crops.scheme import M3_PER_MM_HA, duty, net_need
from etmap.crops.season import STAGES, CropSeason
from etmap.physics.air import mean_saturation_pressure
from etmap.physics.calendar import DAYS_IN_MONTH, mid_month_day
from etmap.physics.radiation import daylight_hours, extraterrestrial_radiation

# Rows of a table. A column is one value, an array of (rows, 1) or an array of (rows, zones).
Block = dict[str, Any]
MONTHS = np.arange(1, 13)[:, None]
_STAGE_NAMES = np.array([*STAGES, "preparation"])  # the last is stage -1


@dataclass(frozen=True, eq=False)
class ZoneNeeds:
    """Zones that share their seasons. The needs have a column for each zone."""

    zones: NDArray[np.intp]  # their numbers among all the study's zones
    seasons: Sequence[CropSeason]
    needs: Sequence[CropNeed]
    area_ha: float

    def crops(self) -> Iterator[Block]:
        """A row for each crop: the season's totals, and the figures that were used."""
        for season, need in zip(self.seasons, self.needs, strict=True):
            yield {
                "crop": season.crop,
                "share_percent": 100.0 * season.share,
                "planting": date_label(season.planting),
                "harvest": season.harvest,
                "days": season.days,
                "etc_mm": need.etc.sum(axis=0),
                "paddy_mm": season.decades.paddy_mm.sum(),
                "effective_rain_mm": need.effective_rain.sum(axis=0),
                "irrigation_mm": need.irrigation.sum(axis=0),
                "fao56_entry": season.entry,
                "stages_from": season.stages_from,
                **dict(zip(STAGE_COLUMNS, season.stage_days, strict=True)),
                **{f"{name}_used": kc for name, kc in zip(KC_COLUMNS, need.kc, strict=True)},
                "height": float(season.height),
                **{name: getattr(season.paddy, name, 0.0) for name in PADDY_COLUMNS},
            }

    def decades(self) -> Iterator[Block]:
        """A row for each crop and decade, from planting to harvest."""
        for season, need in zip(self.seasons, self.needs, strict=True):
            rows = season.decades
            decade, days = rows.decade[:, None], rows.days[:, None]
            yield {
                "crop": season.crop,
                "month": decade // 3 + 1,
                "decade": decade % 3 + 1,
                "stage": _STAGE_NAMES[rows.stage[:, None]],
                "days": days,
                "kc": rows.kc_days @ need.kc / np.maximum(days, 1),
                "etc_mm": need.etc,
                "paddy_mm": rows.paddy_mm[:, None],
                "effective_rain_mm": need.effective_rain,
                "irrigation_mm": need.irrigation,
            }

    def scheme(self, efficiency: float) -> Iterator[Block]:
        """A row for each month. Flow and volume are NaN where the area is unknown."""
        net = net_need(self.seasons, (need.irrigation for need in self.needs)).astype(float)
        gross = net / efficiency
        yield {
            "month": MONTHS,
            "net_mm": net,
            "gross_mm": gross,
            "duty_l_s_ha": duty(gross),
            "flow_m3_s": duty(gross) * self.area_ha / 1000,
            "volume_m3": gross * M3_PER_MM_HA * self.area_ha,
        }


def needs_at(calendars: Iterable[Calendar], climate: CropClimate) -> list[ZoneNeeds]:
    """Each place as a zone, with its own seasons."""
    alike: dict[tuple[CropSeason, ...], tuple[float, list[int]]] = {}
    for zone, (seasons, area) in enumerate(calendars):
        alike.setdefault(seasons, (area, []))[1].append(zone)
    groups = []
    for seasons, (area, zones) in alike.items():
        own = climate[zones]
        needs = [crop_need(season, own) for season in seasons]
        groups.append(ZoneNeeds(np.array(zones), seasons, needs, area))
    return groups


def table_of(
    names: Sequence[str], groups: Iterable[ZoneNeeds], rows: Callable[[ZoneNeeds], Iterator[Block]]
) -> pd.DataFrame:
    """The rows of every group, as one table in the order of the zones."""
    return by_zone(names, ({"zone": own.zones, **block} for own in groups for block in rows(own)))


def by_zone(names: Sequence[str], blocks: Iterable[Block]) -> pd.DataFrame:
    """One long table from blocks whose `zone` column numbers the names."""
    columns: dict[str, list[NDArray[Any]]] = {}
    for block in blocks:
        for name, values in zip(block, np.broadcast_arrays(*block.values()), strict=True):
            columns.setdefault(name, []).append(values.ravel())
    table = pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})
    table = table.sort_values("zone", kind="stable", ignore_index=True)
    table = table.astype(dict.fromkeys(table.select_dtypes("float32"), float))
    return table.assign(zone=np.array(names)[table["zone"]])


def peak_table(scheme: pd.DataFrame) -> pd.DataFrame:
    """A row for each zone: the month that sizes the canal, and the year's totals."""
    zones = scheme.groupby("zone", sort=False)
    peaks = scheme.loc[zones["duty_l_s_ha"].idxmax(), ["zone", "month", "duty_l_s_ha", "flow_m3_s"]]
    totals = zones[["net_mm", "gross_mm", "volume_m3"]].sum(min_count=12)
    return (
        peaks.set_index("zone").add_prefix("peak_").join(totals.add_prefix("annual_")).reset_index()
    )


def water_columns(*, et0: Array, rain_mm: Array, effective_rain_mm: Array) -> Block:
    """The climate table's columns of ET0 and rain, from arrays of (12, zones)."""
    return {
        "et0_mm_day": et0,
        "et0_mm": et0 * DAYS_IN_MONTH[:, None],
        "rain_mm": rain_mm,
        "effective_rain_mm": effective_rain_mm,
    }


def weather_columns(months: Mapping[str, Array], lat: Array) -> Block:
    """Its columns of weather, with humidity and sunshine as CLIMWAT and CROPWAT take them."""
    tmax, tmin, rs = months["tmax"], months["tmin"], months["rs"]
    sun = {"lat": lat, "day": mid_month_day(MONTHS)}
    clearness = rs / np.maximum(extraterrestrial_radiation(**sun), 1e-9)
    return {
        "tmin": tmin,
        "tmax": tmax,
        # FAO-56 eqs. 19 and 35, the other way round.
        "rh": np.minimum(100 * months["ea"] / mean_saturation_pressure(tmax=tmax, tmin=tmin), 100),
        "u2": months["u2"],
        "sunshine": np.clip((clearness - 0.25) / 0.5, 0, 1) * daylight_hours(**sun),
        "rs": rs,
    }
