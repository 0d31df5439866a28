"""Ranges and other forms of a plan's dates, and all its mistakes at once."""

import pandas as pd
import pytest

from etmap.crops.decades import date_label
from etmap.crops.plan_tables.read import read_plan
from etmap.errors import InputError


def wheat(**cells):
    return read_plan(pd.DataFrame([{"crop": "wheat", "share": "50"} | cells])).crops[0]


@pytest.mark.parametrize(
    ("text", "first", "days"),
    [
        ("1-30 Nov", "1 Nov", 30),
        ("1 to 2 May", "1 May", 2),
        ("Nov 1-15", "1 Nov", 15),
        ("15 Dec - 14 Jan", "15 Dec", 31),
        ("15-Nov to 15-Dec", "15 Nov", 31),
        ("15/11-15/12", "15 Nov", 31),
        ("Oct-Nov", "1 Oct", 61),
        ("15-Nov", "15 Nov", 1),
        ("217", "5 Aug", 1),
    ],
)
def test_planting(text, first, days):
    crop = wheat(planting=text)
    assert (date_label(crop.planting), crop.planting_days) == (first, days)


def test_dates_in_two_columns():
    crop = wheat(Start_Month="11", Start_Day="10", End_Month="3", End_Day="31")
    assert (date_label(crop.planting), crop.figures["days"]) == ("10 Nov", 142)


@pytest.mark.parametrize("text", ["0.7", "70", "70%"])
def test_efficiency(text):
    assert wheat(planting="1 Nov", efficiency=text).figures["efficiency"] == pytest.approx(0.7)


def test_every_mistake_is_listed():
    rows = [("wheet", "soon", "20"), ("maize", "1 May", "lots"), ("moonflower", "1 May", "20")]
    with pytest.raises(InputError) as refusal:
        read_plan(pd.DataFrame(rows, columns=["crop", "planting", "share"]))
    assert all(word in str(refusal.value) for word in ("wheet", "soon", "lots", "moonflower"))
