"""Station records as the equations and the model take them: their weather, and their mean year."""

from dataclasses import replace

import numpy as np

from etmap.arrays import Array, Indices, Mask, first_known, floats
from etmap.estimate.normals import DAYS_FOR_A_MEAN, Normals, means_from, things_to_average
from etmap.physics import radiation
from etmap.physics.calendar import mid_month_day
from etmap.records.stationset import StationSet
from etmap.weather.arrays import Weather
from etmap.weather.humidity import vapour_pressure


def weather_of(stations: StationSet) -> Weather:
    """The weather of each record."""
    tmax, tmin = stations.values("tmax"), stations.values("tmin")
    ra, daylight = _sun(stations)
    rs: Array = stations.values("rs")
    if "sunshine" in stations.records:
        sunshine = stations.values("sunshine")
        derived = radiation.radiation_from_sunshine(sunshine=sunshine, daylight=daylight, ra=ra)
        rs = first_known(rs, derived)
    previous, following = neighbouring_months(stations)
    return Weather(
        tmax=tmax,
        tmin=tmin,
        ea=vapour_pressure(stations.values),
        u2=stations.values("u2"),
        rs=rs,
        ra=ra,
        elevation=stations.site_values("elevation"),
        soil_heat=radiation.monthly_soil_heat(
            previous=previous, current=(tmax + tmin) / 2, following=following
        ),
    )


def normals_of(stations: StationSet, weather: Weather) -> Normals:
    """The mean year of every station in `stations.sites`, from the weather of its records."""
    cells, shape = stations.site_rows() * 12 + months_of(stations), (len(stations.sites), 12)
    days = np.where(is_daily(stations), 1.0, 30.0)

    def total(values: Array) -> Array:
        return floats(np.bincount(cells, values, minlength=shape[0] * 12).reshape(shape))

    def mean(values: Array) -> Array:
        known = ~np.isnan(values)
        if not known.any():
            return np.full(shape, np.nan)
        count = total(days * known)
        sums = total(np.where(known, values * days, 0))
        return sums / np.where(count >= DAYS_FOR_A_MEAN, count, np.nan)

    lat, lon, elevation = stations.sites[["lat", "lon", "elevation"]].to_numpy(dtype=float).T
    ra = radiation.extraterrestrial_radiation(lat=lat[:, None], day=mid_month_day(np.arange(1, 13)))
    means = means_from({name: mean(values) for name, values in things_to_average(weather)}, ra)
    given = np.where(weather.has_temperatures(), np.maximum(stations.values("et0"), 0), np.nan)
    means |= {"et0": mean(given), "rain": mean(stations.values("rain"))}
    normals = Normals.of(lon=lon, lat=lat, elevation=elevation, ra=ra, **means)
    if "u2" not in means:
        return normals

    has_no_mean = np.asarray(np.isnan(means["u2"]).all(axis=1))
    is_odd_day = ~np.isnan(weather.u2) & has_no_mean[stations.site_rows()]
    odd_days = total(floats(is_odd_day))
    root_wind = total(np.where(is_odd_day, np.sqrt(weather.u2), 0)) / np.maximum(odd_days, 1)
    return replace(normals, odd_days=odd_days, odd_root_wind=root_wind)


def months_of(stations: StationSet) -> Indices:
    """Each record's calendar month, from 0 for January."""
    return np.asarray(stations.records["month"].to_numpy(dtype=np.intp) - 1)


def is_daily(stations: StationSet) -> Mask:
    """Which records are days."""
    return np.asarray(stations.records["step"] == "daily")


def neighbouring_months(stations: StationSet) -> tuple[Array, Array]:
    """Mean temperature of the month before and after each record; NaN if absent, and for days."""
    sides = np.full((2, len(stations.records)), np.nan)
    rows = np.flatnonzero(~is_daily(stations))
    if rows.size:
        month, year = stations.values("month")[rows] - 1, stations.values("year")[rows]
        tmean = (stations.values("tmax")[rows] + stations.values("tmin")[rows]) / 2
        site = stations.site_rows()[rows]

        def key(shift: int) -> Array:
            # Normals wrap round the year, and sort before the station's series.
            time = np.where(np.isnan(year), (month + shift) % 12, 12 * (year + 2) + month + shift)
            return np.asarray(site * 1e6 + time)

        own = key(0)
        for side, wanted in zip(sides, (key(-1), key(1)), strict=True):
            found = np.minimum(np.searchsorted(own, wanted), len(own) - 1)
            side[rows] = np.where(own[found] == wanted, tmean[found], np.nan)
    return sides[0], sides[1]


def _sun(stations: StationSet) -> tuple[Array, Array]:
    """Extraterrestrial radiation and day length, worked out once for each station and day."""
    dated = stations.records["date"].dt.day_of_year.to_numpy(dtype=float, na_value=np.nan)
    day = first_known(dated, mid_month_day(stations.values("month"))).astype(np.intp)
    days = np.flatnonzero(np.bincount(day))
    cell = stations.site_rows() * len(days) + np.searchsorted(days, day)
    lat = stations.sites["lat"].to_numpy(dtype=float)[:, None]
    return (
        radiation.extraterrestrial_radiation(lat=lat, day=days).take(cell),
        radiation.daylight_hours(lat=lat, day=days).take(cell),
    )
