"""WeatherLink's climatological summaries of a month and of a year."""

import pytest

from etmap.errors import InputError

SITE = """
NAME: Top Field   CITY: Nowhere   STATE:
ELEV:   300 m  LAT:  30° 12' 00" S  LONG:  60° 30' 00" W
"""
MONTH = f"""        MONTHLY CLIMATOLOGICAL SUMMARY for MAR. 2020
{SITE}
                   TEMPERATURE (°F), RAIN  (in), WIND SPEED (mph)

                                      HEAT  COOL        AVG
    MEAN                              DEG   DEG         WIND                 DOM
DAY TEMP  HIGH   TIME   LOW    TIME   DAYS  DAYS  RAIN  SPEED HIGH   TIME    DIR
--------------------------------------------------------------------------------
 1  72.0  86.0   3:00p  59.0   5:00a   0.0   7.0  0.50   5.0  20.0   2:30p     N
 2
 3  68.0  77.0   4:00p  50.0   6:00a   0.0   3.0  0.00  10.0  25.0   1:00p    SW
 4
--------------------------------------------------------------------------------
    70.0  86.0     1    50.0     3     0.0  10.0  0.50   7.5  25.0     3       N

Days of Rain: 1 (>.01 in) 1 (>.1 in) 0 (>1 in)
"""
YEAR = f"""        ANNUAL CLIMATOLOGICAL SUMMARY
{SITE}
               TEMPERATURE (°C), HEAT BASE 18.3, COOL BASE 18.3
        MEAN  MEAN        FROM  DEG   DEG
 YR MO  MAX   MIN   MEAN  NORM  DAYS  DAYS  HI  DATE  LOW  DATE
---------------------------------------------------------------
 20  1  32.0  20.0  26.0   0.0     0   240  39.0   5  14.0    9
 20  2  31.0  19.0  25.0   0.0     0   190  37.0   2  12.0   20
 20  3
---------------------------------------------------------------
        31.5  19.5  25.5   0.0     0   430  39.0 JAN  12.0  FEB

               PRECIPITATION (mm)
 YR MO  TOTAL  NORM   DAY  DATE
-------------------------------
 20  1  93.0    0.0  30.0    7
 20  2  58.0    0.0  20.0    3
-------------------------------
       151.0    0.0  30.0  JAN

               WIND SPEED (km/hr)
 YR MO   AVG.  HI   DATE  DIR
-----------------------------
 20  1   7.2  50.0    7     N
 20  2   3.6  40.0    3     S
-----------------------------
"""


def test_a_month_gives_its_days_in_the_units_and_at_the_place_of_its_title(read):
    stations = read(MONTH)
    site, records = stations.sites.iloc[0], stations.records
    assert site[["name", "lat", "lon", "elevation"]].tolist() == ["Top Field", -30.2, -60.5, 300]
    assert records["date"].astype(str).tolist() == ["2020-03-01", "2020-03-03"]
    assert records["tmax"].tolist() == pytest.approx([30, 25])
    assert records["tmin"].tolist() == pytest.approx([15, 10])
    assert records["u2"].tolist() == pytest.approx([2.235, 4.47], abs=0.01)


def test_the_three_tables_of_a_year_are_joined(read):
    stations = read(YEAR)
    records = stations.records
    assert records[["year", "month", "tmax", "tmin"]].to_numpy().tolist() == [
        [2020, 1, 32, 20],
        [2020, 2, 31, 19],
    ]
    assert records["u2"].tolist() == pytest.approx([2, 1], abs=0.01)
    assert records["rain"].tolist() == pytest.approx([3, 2])


def test_a_blank_among_a_days_values_is_refused(read):
    with pytest.raises(InputError, match="line 12: has fewer values"):
        read(MONTH.replace("86.0   3:00p", " " * 12))
