import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from etmap.errors import ModelError
from etmap.greenhouse.calibration import Calibration, calibrate_zone, doubts, load_calibration
from etmap.greenhouse.days import KcCurve

STORED = Path(__file__).with_name("calibration_v1.json")


@pytest.mark.parametrize("model", ["auto", "tvpd"])
def test_a_calibration_survives_its_file(made_up, tmp_path, model):
    zone = calibrate_zone(made_up(12, noise=0.05), model=model, crop=KcCurve(), area=1.5)
    calibration = Calibration(basis="m²", crop=KcCurve(), zones={"Süd": zone})
    (tmp_path / "c.json").write_text(calibration.to_json(), encoding="utf-8-sig")
    assert load_calibration(tmp_path / "c.json") == calibration


def test_a_version_1_file_keeps_its_meaning(made_up):
    stored = load_calibration(STORED)
    day = replace(made_up(1), radiation=np.array([9.8]), vpd=np.array([0.6]))
    north, south = (zone.equation.predict(day, stored.crop) for zone in stored.zones.values())
    assert north == pytest.approx(1.4 * (0.3 + 0.1 * 9.8 + 0.5 * 0.6))
    assert south == pytest.approx(1.4 * (0.03 * 0.6 / 0.0065378 + 0.1 * 4), rel=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "newer etmap"),
        ('"format_version": 1,', "", "damaged"),
        ('"base": 0.3', '"base": -0.3', "damaged.*base"),
        ('"c1": 0.005', '"c1": NaN', "damaged.*c1"),
        ('"breakpoint": null', '"breakpoint": 0.4', "two lines"),
        ("}", "", "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "c.json").write_text(STORED.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(ModelError, match=message):
        load_calibration(tmp_path / "c.json")


@pytest.mark.parametrize("content", [[], "text", {"format_version": 1}])
def test_other_json_is_refused(tmp_path, content):
    (tmp_path / "c.json").write_text(json.dumps(content), "utf-8")
    with pytest.raises(ModelError, match="not a calibration"):
        load_calibration(tmp_path / "c.json")


def test_an_unsupported_tvpd_breakpoint_is_doubted(made_up):
    zone = calibrate_zone(made_up(5, noise=0.1), model="tvpd", crop=KcCurve(), area=1.5)
    assert "does not support the breakpoint" in doubts("north", zone)[0].message
