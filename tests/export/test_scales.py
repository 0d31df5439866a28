"""Colour scales, titles and captions."""

import re

import numpy as np
import pandas as pd
import pytest
import shapely

import etmap
from etmap.maps import captions
from etmap.maps.area import place_name
from etmap.maps.layers import Layer, step_layers, total_layer
from etmap.maps.scales import Scale, class_breaks
from etmap.maps.statistics import Spread
from etmap.maps.timeline import MEAN_YEAR
from etmap.quantities import ARIDITY, ET0, RAIN
from etmap.settings.mapping import Presentation
from etmap.spatial.region import Feature, Region

JULY, ANNUAL = step_layers(ET0, MEAN_YEAR)[6], total_layer(ET0, MEAN_YEAR)
CHANGE = Layer.single(ET0.change("1995", "1961-1990"))


@pytest.mark.parametrize("layer", [JULY, ANNUAL, total_layer(RAIN, MEAN_YEAR), CHANGE])
def test_classes_hold_the_values_and_span_the_error(layer):
    random = np.random.default_rng(3)
    for _ in range(300):
        size = 10 ** random.uniform(-2, 4)
        low, high = np.sort(size * random.choice([0, 1, *random.random(3)], 2))
        if layer.quantity.signed:
            low -= size * random.random()
        error = size * random.choice([0, random.random()])
        breaks = np.array(class_breaks(layer, Spread(low, high, error)))
        slack = 1e-5 * np.ptp(breaks)
        assert (np.diff(breaks) > 0).all()
        assert 4 <= len(breaks) <= 25
        assert breaks[0] - slack <= low <= high <= breaks[-1] + slack
        assert np.ptp(breaks) + slack >= 2 * error
        assert layer.quantity.signed or breaks[0] >= 0


def test_winter_gets_as_many_colours_as_summer():
    breaks = np.array(class_breaks(JULY, Spread(0.5, 8.5, 0.7)))
    assert ((breaks > 0.5) & (breaks < 1.8)).sum() >= 4
    assert ((breaks > 4.5) & (breaks < 8.5)).sum() >= 4


@pytest.mark.parametrize("middle", [1487, 1500, 1520, 1450.4])
def test_a_flat_map_has_one_colour(middle):
    breaks = class_breaks(ANNUAL, Spread(middle - 1, middle + 1, 120))
    assert len(set(np.searchsorted(breaks, [middle - 1, middle + 1]))) == 1


def test_a_difference_is_neutral_around_zero():
    scale = Scale(class_breaks(CHANGE, Spread(-12, 48, 5)), "mm/year", CHANGE.quantity)
    assert scale.breaks == tuple(-value for value in reversed(scale.breaks))
    assert scale.classes[len(scale.classes) // 2].label == "−5 to 5 mm/year"
    assert scale.colours[len(scale.classes) // 2] == "#f7f7f7"


def test_named_classes_keep_their_limits():
    scale = Scale(class_breaks(Layer.single(ARIDITY), Spread(0.1, 0.15, 0)), "", ARIDITY)
    assert [each.upper for each in scale.classes] == [0.05, 0.2, 0.5, 0.65, np.inf]
    assert scale.classes[1].label == "arid (0.05 to 0.2)"


@pytest.fixture
def scheme(given_et0, boundary):
    """Four stations that all but agree, on 20 km."""
    at = [(71.45, 30.2, 4.07), (71.55, 30.15, 4.075), (71.58, 30.24, 4.072), (71.5, 30.27, 4.071)]

    def draw(**options):
        stations, region = given_et0(*at, elevation=120), boundary((71.4, 30.1, 71.6, 30.3))
        fixed = {"resolution": 0.01, "interpolator": "idw", "no_screening": True}
        return etmap.make_maps(stations, region, **fixed, **options).summary

    return draw


def test_a_flat_map_says_so(scheme):
    summary = scheme()
    scale = summary.scales["et0_annual"]
    assert scale.high - scale.low >= 2 * summary.job.typical_total[1] > 50
    assert re.match(r"The map is flat: about 1,48\d mm/year", captions.cautions(summary)["flat"])


def test_a_small_range_of_need_takes_few_colours():
    plan = pd.DataFrame([{"crop": "cotton", "planting": "1 May", "harvest": "10 Nov"}])
    study = etmap.estimate_irrigation("world", plan, region=(72.8, 30.7, 73, 30.8), resolution=0.05)
    for series in ("duty_peak", "irrigation_cotton"):
        scale = study.maps.summary.scales[series]
        middle = (scale.low + scale.high) / 2
        assert 0.05 * middle < (scale.high - scale.low) / 7


@pytest.mark.parametrize(
    ("limits", "series"), [((1000, 2250), "et0_annual"), ("0,10", "et0"), ("2.5-6", "et0")]
)
def test_a_colour_range_fixes_the_scale_that_it_suits(scheme, limits, series):
    free, fixed = scheme().scales, scheme(colour_range=limits)
    assert [name for name, scale in fixed.scales.items() if scale != free[name]] == [series]
    scale = fixed.scales[series]
    assert (scale.low, scale.high) == fixed.job.presentation.colour_limits


@pytest.mark.parametrize("text", ["2000,1000", "1,000,2,000", "1000", "a,b", "0,inf", "5,5"])
def test_a_wrong_colour_range_is_refused(text):
    with pytest.raises(etmap.SettingsError, match="--colour-range"):
        Presentation.checked({"colour_range": text})


def test_the_captions_carry_the_title_the_author_and_a_scenario(scheme):
    summary = scheme(title=" Lower\nChenab ", author="A. Khan", warming=2)
    assert summary.job.title == "Lower Chenab"
    assert re.match("Source: 4 stations; inverse.* by A. Khan ", captions.source_line(summary.job))
    assert "+2 °C" in captions.cautions(summary)["warming"]


@pytest.mark.parametrize(
    ("file", "title"),
    [
        ("pakistan_provinces", "Pakistan"),
        ("gadm41_PAK_1", "Pakistan"),
        ("lower-chenab-boundary", "Lower Chenab"),
        ("canal_3_final", "Canal 3"),
        ("united_states", "United States"),
        ("Dera Ghazi Khan", "Dera Ghazi Khan"),
        ("旁遮普", "旁遮普"),
        ("boundary", "Area around 30.5°N, 71.5°E"),
        ("71°E to 72°E, 30°N to 31°N", "Area around 30.5°N, 71.5°E"),
        ("study_area", "Area around 30.5°N, 71.5°E"),
    ],
)
def test_a_title_is_no_file_name(file, title):
    assert place_name(Region(file, (Feature("1", shapely.box(71, 30, 72, 31)),))) == title
