"""A place's mean year as CLIMWAT's `.pen` and `.cli` files, which CROPWAT opens."""

import unicodedata
from pathlib import Path

import pandas as pd

from etmap.crops.study import WaterStudy, of_zone
from etmap.physics import air

_KM_DAY_PER_M_S = 86.4


def write_pen(place: pd.Series, study: WaterStudy, path: Path) -> None:
    """Write a place's weather and ET0."""
    hemisphere = "S.L." if place["lat"] < 0 else "N.L."
    position = f'{place["elevation"]:.0f},{place["lat"]:.4f},"{hemisphere}",{place["lon"]:.4f}'
    climate = of_zone(study.climate, place["zone"])
    # CROPWAT turns humidity into vapour pressure by FAO-56's eq. 19.
    extremes = {name: climate[name].to_numpy() for name in ("tmax", "tmin")}
    ea = air.vapour_pressure_from_daily_rh(**extremes, rh=climate["rh"].to_numpy())
    climate = climate.assign(rh=100 * ea / air.mean_saturation_pressure(**extremes))
    months = [
        f"{month.tmax:z10.1f}{month.tmin:z10.1f}{month.rh:10.1f}{month.u2 * _KM_DAY_PER_M_S:10.1f}"
        f"{month.sunshine:10.2f}{month.rs:10.2f}{month.et0_mm_day:10.2f}"
        for month in climate.itertuples()
    ]
    _write(path, [f'"Location 1","{_ascii(place["zone"])}",{position}," 01"', *months])


def write_cli(zone: str, study: WaterStudy, path: Path) -> None:
    """Write a place's or a zone's ET0, rain and effective rain."""
    months = [
        f"{month.et0_mm_day:10.2f}\t{month.rain_mm:10.2f}\t{month.effective_rain_mm:10.2f}"
        for month in of_zone(study.climate, zone).itertuples()
    ]
    _write(path, [f'"{_ascii(zone)}",""," 4",0,0,0,0,0,0,0', *months])


def _ascii(name: str) -> str:
    """A name without accents, and without the quotes and commas that would end its field."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return " ".join(plain.replace('"', " ").replace(",", " ").split()) or "PLACE"


def _write(path: Path, lines: list[str]) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="ascii", newline="\r\n")
