"""`etmap greenhouse`: calibrate, advise and compare."""

import sys
from typing import TYPE_CHECKING, Any

from typer import Typer, echo

from etmap.cli.console import progress_bar, say, show_table
from etmap.cli.flags import GroupedHelp, with_flags
from etmap.settings.base import REQUIRED
from etmap.settings.greenhouse import AdviseSettings, CalibrateSettings, CompareGreenhouseSettings

if TYPE_CHECKING:
    import pandas as pd

    from etmap.greenhouse.calibration import ZoneCalibration

command = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Irrigation advice from a few days of a greenhouse log.",
)


@command.command("calibrate", cls=GroupedHelp)
@with_flags(CalibrateSettings, "log")
def calibrate(**given: Any) -> None:
    """Learn how uptake follows radiation and VPD, from five days or more."""
    from etmap.greenhouse.log import volume_unit
    from etmap.workflow.greenhouse import calibrate_greenhouse

    calibration = calibrate_greenhouse(**given)
    for name, fitted in calibration.zones.items():
        say(_describe(name, fitted, volume_unit(calibration.basis)))
    crop = calibration.crop
    if crop.topping:
        say(f"Kc is {crop.kc:g} until {crop.topping}, and falls to {crop.kc_end:g} on {crop.end}.")
    else:
        say(f"Kc is {crop.kc:g}.")
    if "output" in given:
        say(f"Wrote {given['output']}")
    else:
        echo(calibration.to_json(), nl=False)


@command.command("advise", cls=GroupedHelp)
@with_flags(AdviseSettings, "calibration", "conditions")
def advise(**given: Any) -> None:
    """Predict a day's uptake, and the irrigation that gives the target drainage."""
    from etmap.cli.readable import advice_lines
    from etmap.workflow.greenhouse import advise_irrigation

    advice = advise_irrigation(**given)
    show_table(advice, given.get("output"), advice_lines)
    if "output" in given or not sys.stdout.isatty():  # a terminal has been shown the amounts
        _say_last_days(advice)
    fraction = advice["drainage_fraction"].iloc[0]
    say(f"Irrigation is uptake / (1 - {fraction:g}), so that {100 * fraction:g} % of it drains.")


@command.command("compare", cls=GroupedHelp)
@with_flags(CompareGreenhouseSettings, "log", output=REQUIRED)
def compare(**given: Any) -> None:
    """Score the models on days that they were not calibrated on."""
    from etmap.workflow.greenhouse import compare_greenhouse

    with progress_bar() as progress:
        comparison = compare_greenhouse(**given, progress=progress)
    say(f"RMSE of daily uptake ({comparison.unit}) on held-out days:")
    echo(comparison.rmse.to_string(float_format="{:.3f}".format, index_names=False))
    say(f"Wrote {given['output']}")


def _say_last_days(advice: "pd.DataFrame") -> None:
    for day in advice.drop_duplicates("zone", keep="last").itertuples():
        digits = ".2f" if day.irrigation >= 1 else ".3f"
        say(
            f"{day.zone}, {day.date:%Y-%m-%d}: give {day.irrigation:{digits}} ({day.unit}); the "
            f"90 % interval is {day.irrigation_low:{digits}} to {day.irrigation_high:{digits}}."
        )


def _describe(name: str, zone: "ZoneCalibration", unit: str) -> str:
    seen, fit = zone.seen, zone.equation
    split = "no breakpoint" if fit.breakpoint is None else f"breakpoint {fit.breakpoint:.3f} kPa"
    davies = "not possible" if zone.davies_p is None else f"p = {zone.davies_p:.2g}"
    return (
        f"{name}: {fit.model} on {seen.days} days, {seen.first_day} to {seen.last_day}; "
        f"{split} (Davies' test {davies})\n  uptake ({unit}) = {fit.formula}"
    )
