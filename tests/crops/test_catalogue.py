import numpy as np
import pytest

from etmap.crops.catalogue import catalogue, crops_named, suggestions
from etmap.crops.decades import date_label, day_of_year
from etmap.crops.plan import season_findings
from etmap.crops.planned import PlannedCrop
from etmap.crops.season import Paddy
from etmap.crops.stages import GrowingClimate, best_fit, region_climates
from etmap.errors import InputError

PUNJAB = GrowingClimate.of_one(np.array([13, 16, 21, 28, 33, 35, 34, 33, 31, 26, 20, 14]), 0.88)
PLAINS = GrowingClimate.of_one(np.array([-3, 0, 4, 9, 14, 20, 23, 22, 17, 11, 3, -2]), 0.7)
SPAIN = GrowingClimate.of_one(np.array([9, 10, 13, 15, 19, 23, 27, 26, 23, 18, 13, 10]), 0.6)
HIGHLAND = GrowingClimate.of_one(np.array([17, 18, 20, 21, 21, 19, 18, 18, 18, 19, 18, 17]), 0.2)
HOLLAND = GrowingClimate.of_one(np.array([3, 4, 6, 10, 13, 16, 18, 18, 15, 11, 7, 4]), 0.0)
LOWLAND = GrowingClimate.of_one(np.full(12, 27), 0.0)
CHILE = GrowingClimate.of_one(np.roll(SPAIN.temperature, 6), 0.6, lat=-33)


def season(crop, date, climate=PUNJAB, **figures):
    planting = day_of_year(*date) if date else None
    planned = PlannedCrop(crop, crop, planting, 1.0, figures)
    return planned.season(planned.timing(climate))


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        ("Maize", "maize"),
        ("CORN", "maize"),
        ("maíz", "maize"),
        ("Kharif maize", "maize"),
        ("Maize 2", "maize"),
        ("dry-season maize", "maize"),
        ("sweet corn", "sweet maize"),
        ("paddy", "rice"),
        ("Rice (Basmati 385)", "rice"),
        ("Tomatoes", "tomato"),
        ("Sugar cane", "sugarcane (virgin)"),
        ("sugarcane ratoon", "sugarcane (ratoon)"),
        ("Beans, green", "green bean"),
        ("dry beans", "dry bean"),
        ("cherries", "apple, cherry, pear (bare, frost)"),
        ("chick peas", "chickpea"),
        ("lucerne", "alfalfa (cuttings averaged)"),
        ("Arhar/Tur", "pigeon pea"),
        ("Moong(Green Gram)", "green gram, cowpea (dry)"),
        ("Rapeseed &Mustard", "mustard"),
        ("Soyabean", "soybean"),
        ("jowar (fodder)", "sorghum (fodder)"),
        ("maize (silage)", "maize (fodder)"),
        ("onion (sown)", "onion (sown)"),
        ("wheat (spring)", "spring wheat"),
        ("cherry (no frost)", "apple, cherry, pear (bare, no frost)"),
        ("peach (active ground cover)", "stone fruit (grass, frost)"),
        ("orange (cover 45 %, with weeds)", "citrus (50% canopy, grass)"),
    ],
)
def test_common_names(typed, entry):
    assert [crop.name for crop in crops_named(typed)] == [entry]


def test_every_entry_answers_to_its_own_name_alone():
    assert all(crops_named(crop.name) == (crop,) for crop in catalogue())


def test_every_region_has_a_climate():
    regions = {lengths.region for crop in catalogue() for lengths in crop.stage_lengths}
    assert [region for region in regions if not region_climates(region)] == []


@pytest.mark.parametrize(
    ("typed", "meant"), [("weat", "wheat"), ("cotten", "cotton"), ("mangoe", "mango")]
)
def test_a_near_miss_is_not_taken_but_suggested(typed, meant):
    assert not crops_named(typed)
    assert meant in suggestions(typed)
    with pytest.raises(InputError, match=f"no crop '{typed}'. Did you mean"):
        season(typed, (5, 1))


@pytest.mark.parametrize("typed", ["quinoa", "mangel", "rice bean", "pearl onion"])
def test_another_crop_is_no_misspelling(typed):
    assert suggestions(typed) == ""


@pytest.mark.parametrize("typed", ["citrus (young)", "citrus (20%)", "wheat (mustard)"])
def test_words_in_brackets_that_choose_no_entry_stop_the_run(typed):
    with pytest.raises(InputError, match="words in brackets fit none of its entries"):
        season(typed, (5, 1))


@pytest.mark.parametrize(
    ("crop", "date", "climate", "entry"),
    [
        ("wheat", (11, 15), PUNJAB, "spring wheat"),
        ("wheat", (9, 20), PLAINS, "winter wheat (frozen soil)"),
        ("wheat", (10, 1), HOLLAND, "winter wheat (frozen soil)"),
        ("wheat", (4, 1), PLAINS, "spring wheat"),
        ("wheat", (7, 1), HIGHLAND, "spring wheat"),
    ],
)
def test_the_entry_fits_the_date_and_the_climate(crop, date, climate, entry):
    assert season(crop, date, climate).entry == entry


@pytest.mark.parametrize(
    ("crop", "date", "climate", "days"),
    [
        ("wheat", (11, 15), PUNJAB, 165),
        ("wheat", (9, 20), PLAINS, 335),
        ("wheat", (4, 1), PLAINS, 135),
        ("wheat", (11, 10), SPAIN, 240),
        ("wheat", (5, 10), CHILE, 240),
        ("wheat", (7, 1), HIGHLAND, 150),
        ("maize", (4, 15), HIGHLAND, 180),
        ("maize", (6, 1), LOWLAND, 125),
        ("maize", (10, 15), CHILE, 150),
        ("cotton", (5, 1), PUNJAB, 195),
        ("rice", (7, 1), PUNJAB, 150),
        ("sugarcane", (3, 1), PUNJAB, 405),
    ],
)
def test_the_tabled_lengths_fit_the_date_and_the_climate(crop, date, climate, days):
    rows = [row for entry in crops_named(crop) for row in entry.stage_lengths]
    best, _ = best_fit(rows, np.array([day_of_year(*date)]), climate)
    assert sum(rows[best.item()].days) == days


def test_perennials_need_no_date():
    assert season("dates", None).days == season("citrus", None).days == 365
    assert date_label(season("apple", None, SPAIN).planting) == "1 Mar"
    assert date_label(season("apple", None, CHILE).planting) == "30 Aug"


def test_forage_grows_while_it_is_warm():
    assert season("alfalfa", None).stage_days == (0, 0, 365, 0)
    for sown in (None, (6, 1), (9, 1)):
        cold = season("alfalfa", sown, PLAINS)
        assert (date_label(cold.planting), cold.harvest) == ("22 Mar", "7 Nov")
    assert season("alfalfa", (4, 15), PLAINS).harvest == "7 Nov"


def test_a_sowing_date_that_does_not_start_the_season_is_named():
    seasons = [season("alfalfa", sown, PLAINS) for sown in (None, (4, 15), (9, 1))]
    (finding,) = season_findings(seasons)
    assert "alfalfa, 1 Sep" in finding.message


def test_a_crop_with_no_tabled_lengths_asks_for_them():
    with pytest.raises(InputError, match="no stage lengths for parsnip"):
        season("parsnip", (10, 15))
    assert season("parsnip", (10, 15), days=150).days == 150


def test_any_figure_can_be_overridden():
    wheat = season("wheat", (11, 15), kc_mid=1.0, days_mid=50, height=0.8)
    assert (wheat.kc, wheat.stage_days, wheat.height) == ((0.3, 1.0, 0.25), (25, 35, 50, 40), 0.8)
    assert season("wheat", (11, 15), days=95, days_ini=25).stage_days == (25, 17, 33, 20)
    with pytest.raises(InputError, match="stages add up to 200 days, but the season has 120"):
        season("wheat", (11, 15), days=120, days_mid=200)


def test_a_crop_of_ones_own():
    fonio = season("fonio", (7, 15), kc_ini=0.4, kc_mid=1.05, kc_end=0.4, days=100)
    assert (fonio.kc, fonio.stage_days, fonio.height) == ((0.4, 1.05, 0.4), (17, 26, 37, 20), 0)


def test_only_flooded_crops_take_paddy_water():
    assert season("paddy", (7, 1), percolation_mm_day=2).paddy == Paddy(200, 100, 2)
    assert season("upland rice", (7, 1)).paddy is None
    own = {"kc_ini": 1, "kc_mid": 1.2, "kc_end": 0.9, "days": 120}
    assert season("Super Kernel rice", (7, 1), **own).paddy == Paddy(200, 100, 6)
    assert season("rice bean", (7, 1), **own).paddy is None
    assert season("wheat", (11, 15), percolation_mm_day=0).paddy is None
    assert season("wheat", (11, 15), preparation_mm=75).paddy == Paddy(75, 0, 0)
