"""ET0 from mean relative humidity, against ET0 from measured vapour pressure.

    python benchmarks/humidity.py RECORDS

RECORDS is a daily table with `ea`, `rh`, `u2` and `rs`, such as `series/arizona.csv.gz` of the
test data.
"""

import sys

import numpy as np

from etmap.estimate.records import weather_of
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import load_stations


def et0(path, **options):
    """Each day's Penman-Monteith, or NaN where an input is missing."""
    stations = load_stations([path], ReadOptions.checked(options), need_position=False)
    return weather_of(stations).penman_monteith()


def main(path):
    """Print each reading's bias and error."""
    measured = et0(path, column={"rh": "none"})
    for rh_mean in ("asce", "fao56"):
        error = et0(path, column={"ea": "none"}, rh_mean=rh_mean) - measured
        known = ~np.isnan(error)
        bias = 100 * error[known].sum() / measured[known].sum()
        rmse = np.sqrt(np.mean(error[known] ** 2))
        print(f"{rh_mean}: {known.sum():,} days, bias {bias:+.1f} %, RMSE {rmse:.3f} mm/day")


if __name__ == "__main__":
    main(sys.argv[1])
