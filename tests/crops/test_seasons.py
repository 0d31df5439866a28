from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import etmap
from etmap.climate.world import world_climate
from etmap.crops.decades import YEAR, date_label, day_of_year
from etmap.crops.local_calendar import season_length
from etmap.crops.plan import CroppingPlan, LandError, check_land, season_findings
from etmap.crops.planned import PlannedCrop
from etmap.crops.season import CropSeason, Paddy
from etmap.crops.stages import GrowingClimate
from etmap.errors import InputError


def place(lat, lon, dryness=0.6):
    temperature = world_climate(lon=lon, lat=lat, elevation=np.nan).fields["tmean"][:, 0]
    return GrowingClimate.of_one(temperature, dryness, lat, lon)


PUNJAB, FRESNO, CORDOBA = (31.4, 73.1, 0.8), (36.7, -119.8, 0.8), (37.86, -4.8)


def row(crop, date=None, share=1.0, **figures):
    return PlannedCrop(crop, crop, date and day_of_year(*date), share, figures)


def season_in(planned, climate):
    return planned.season(planned.timing(climate))


def codes(*seasons):
    return [finding.code for finding in season_findings(seasons)]


@pytest.mark.parametrize(
    ("where", "sown", "earliest", "latest"),
    [
        ((36, 115, 0.4), (10, 10), (6, 1), (6, 15)),
        ((38.05, -103.7, 0.8), (9, 20), (7, 1), (7, 20)),
        (CORDOBA, (11, 15), (6, 1), (6, 30)),
        (PUNJAB, (11, 15), (4, 1), (4, 30)),
    ],
)
def test_wheat_is_cut_when_farmers_cut_it(where, sown, earliest, latest):
    wheat = season_in(row("wheat", sown), place(*where))
    harvest = (wheat.planting + wheat.days - 1) % YEAR
    assert day_of_year(*earliest) <= harvest <= day_of_year(*latest)


def test_wheat_does_not_stand_half_a_year_in_the_tropics():
    assert season_in(row("wheat", (11, 25)), place(12, 8.5)).days < 155


def test_onions_are_transplanted_unless_the_plan_says_sown():
    assert season_in(row("onion", (12, 1)), place(8.4, 39.33)).days == 110
    assert season_in(row("onion (sown)", (10, 15)), place(*PUNJAB)).days == 210


def test_a_length_has_no_step_at_the_edges_of_the_calendars_cells():
    climate = place(36, 115)
    days = [
        season_length("wheat", np.array([282]), replace(climate, lat=lat)).item()
        for lat in np.arange(33, 41, 0.02)[:, None]
    ]
    assert np.ptp(days) > 10
    assert abs(np.diff(days)).max() <= 2


def test_without_temperatures_the_book_gives_the_length():
    unknown = GrowingClimate.of_one(np.full(12, np.nan), 0.9)
    assert season_in(row("rice", (5, 1)), unknown).days == 150


@pytest.mark.parametrize(
    ("crop", "where", "months"),
    [
        ("wheat", PUNJAB, "Nov Dec"),
        ("spring wheat", PUNJAB, "Nov Dec"),
        ("rice", PUNJAB, "Jun Jul"),
        ("wheat", (51, -105), "May"),
        ("wheat", (-34, -60), "Jun Jul"),
    ],
)
def test_a_crop_with_no_date_takes_the_local_one_and_says_so(crop, where, months):
    season = season_in(row(crop), place(*where))
    assert date_label(season.planting)[-3:] in months
    assert codes(season) == ["local-planting"]


def test_a_date_that_the_calendar_cannot_give_is_asked_for():
    for crop in ("tomato", "rabi maize"):
        with pytest.raises(InputError, match="has no planting date"):
            row(crop)
    with pytest.raises(InputError, match="calendar has none for this place"):
        season_in(row("maize"), place(0, -30))


def test_a_harvest_that_etmap_chose_gives_way_to_the_next_crop():
    def seasons(*rows):
        timings = [each.timing(place(*PUNJAB)) for each in rows]
        return CroppingPlan("plan", rows).calendar(timings, 0, None, "Punjab").seasons

    rice = row("rice", (7, 1))
    assert seasons(rice, row("wheat", (11, 15)))[0].planting == day_of_year(7, 1)
    early = row("wheat", (10, 25))
    cut, wheat = seasons(rice, early)
    assert (cut.harvest, wheat.shortened) == ("24 Oct", 0)
    assert seasons(early, rice) == (wheat, cut)
    assert codes(cut) == ["shortened-season"]
    for rows in ((row("rice", (7, 1), days=130), early), (rice, row("wheat", (8, 15)))):
        with pytest.raises(LandError, match="200 % of the land"):
            seasons(*rows)


def test_a_tree_drinks_until_its_leaves_fall():
    climate = place(*FRESNO)
    usual = season_in(row("cherry"), climate)
    picked = season_in(row("cherry", (3, 1), days=92), climate)
    planted = season_in(row("apple", (11, 15)), climate)
    assert usual.harvest == picked.harvest == planted.harvest == "26 Oct"
    assert usual.stage_days == picked.stage_days == planted.stage_days
    assert (codes(usual), codes(picked)) == ([], ["tree-season"])
    assert "apple, 15 Nov" in next(season_findings([planted])).message
    own = row("apple", (11, 15), days_ini=10, days_dev=20, days_mid=30, days_late=40)
    assert season_in(own, climate).harvest == "22 Feb"


@pytest.mark.parametrize("crop", ["mango", "olive", "citrus", "coconut"])
def test_an_evergreen_drinks_all_year_whatever_its_dates(crop):
    usual, dated = (
        season_in(each, place(*PUNJAB)) for each in (row(crop), row(crop, (7, 15), days=90))
    )
    assert (dated.days, dated.planting) == (YEAR, usual.planting)


def test_cover_gives_the_books_thin_citrus_and_scales_other_crops():
    def kc(crop, **figures):
        return season_in(row(crop, (3, 1), **figures), place(*CORDOBA)).kc

    assert (
        kc("citrus (20% canopy, bare)")
        == kc("citrus", cover=20)
        == pytest.approx((0.5, 0.45, 0.55))
    )
    assert kc("apple", cover=70) == pytest.approx(kc("apple"))
    assert kc("apple", cover=20)[1] == pytest.approx(0.3 + 0.65 * 0.4 / 0.7**0.2)
    assert kc("apple (20% cover)") == kc("apple", cover=20)
    assert kc("apple", cover=20, kc_mid=0.9)[1] == 0.9
    with pytest.raises(InputError, match=r"cover of 0\.4 %"):
        kc("apple", cover=0.4)


def test_a_range_of_planting_is_the_mean_of_its_days():
    first = CropSeason("rice", 350, (20, 30, 40, 20), (1.05, 1.2, 0.75), paddy=Paddy())

    def by_decade(season):
        decades, year = season.decades, np.zeros((36, 5))
        rows = np.column_stack([*decades.kc_days, decades.rain_share, decades.paddy_mm])
        np.add.at(year, decades.decade, rows)
        return year

    each = [by_decade(replace(first, planting=(350 + day) % YEAR)) for day in range(30)]
    spread = by_decade(replace(first, planting_days=30))
    assert spread == pytest.approx(np.mean(each, axis=0), abs=1e-4)


def test_fields_that_are_cleared_in_turn_can_be_planted_in_turn():
    rice = CropSeason("rice", 180, (20, 30, 40, 30), (1, 1, 1), planting_days=30)
    wheat = replace(rice, crop="wheat", planting=300)
    check_land([rice, wheat], "plan")
    with pytest.raises(LandError):
        check_land([rice, replace(wheat, planting_days=1)], "plan")


@pytest.mark.parametrize(
    ("planned", "at", "column", "mm"),
    [
        (("cherry", "1 Mar", "31 May"), FRESNO[:2], "irrigation_mm", 1150),
        (("citrus (20% canopy, bare)", None, None), CORDOBA, "irrigation_mm", 337),
        (("onion", "1 Dec", None), (8.4, 39.33), "etc_mm", 390),  # by lysimeter
    ],
)
def test_the_water_of_a_whole_study(planned, at, column, mm):
    plan = pd.DataFrame([planned], columns=["crop", "planting", "harvest"])
    crops = etmap.estimate_irrigation("world", plan, at=at).crops
    assert crops[column].item() == pytest.approx(mm, rel=0.1)
