"""A table of supply, and what it can serve."""

import numpy as np
import pandas as pd
import pytest

from etmap.crops.supply import Supply, read_supply, short_periods, supply_verdict
from etmap.errors import InputError

MONTHS = "".join(f"{month},100\n" for month in range(1, 13))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "supply.csv").write_text(text, encoding="utf-8")
        return read_supply(tmp_path / "supply.csv")

    return read


@pytest.mark.parametrize(
    ("header", "m3_s"),
    [("Flow (m³/s)", 100), ("supply_m3_s", 100), ("River flow l/s", 0.1), ("cusecs", 2.8317)],
)
def test_units(header, m3_s, read):
    np.testing.assert_allclose(read(f"month,{header}\n{MONTHS}").flow_m3_s, [m3_s] * 12, rtol=1e-4)


def test_decades_in_any_order(read):
    rows = [f"{n // 3 + 1},{'I' * (n % 3 + 1)},{n}\n" for n in reversed(range(36))]
    assert list(read("month,decade,cumecs\n" + "".join(rows)).flow_m3_s) == list(range(36))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"month,flow\n{MONTHS}", "cusecs"),
        (f"month,flow (l/s/ha)\n{MONTHS}", "cusecs"),
        ("month,flow (l/s)\nJan,5\nFeb,6\n", "no flow for March"),
        (f"month,flow (l/s)\n{MONTHS}1,5\n", "January has a flow already"),
        (f"month,flow (l/s)\n{MONTHS.replace('7,100', '7,-4')}", "'-4' in July"),
    ],
)
def test_refusals(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_short_periods_and_the_area_served():
    duty = np.array([0, 0.5, 2] + [1] * 9)
    demand = pd.DataFrame({"month": range(1, 13), "duty_l_s_ha": duty, "flow_m3_s": duty})
    table = Supply(np.full(12, 1.5)).against(demand)
    assert short_periods(table) == ["March"]
    assert "can serve 750 ha" in supply_verdict(table)
