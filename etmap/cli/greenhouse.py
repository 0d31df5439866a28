"""`etmap greenhouse`: calibrate, advise and compare."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer, echo

from etmap.cli.console import emit_table, progress_bar, say
from etmap.cli.options import OutputFile, OutputFolder, Overwrite
from etmap.cli.reading import with_table_options

if TYPE_CHECKING:
    from etmap.greenhouse.calibration import Zone

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Irrigation advice from a few days of a greenhouse log.",
)

LogFile = Annotated[
    Path,
    Argument(
        metavar="LOG",
        help="date, uptake (or irrigation and drainage), radiation, vpd (or temperature and rh).",
    ),
]
ZoneName = Annotated[str | None, Option(metavar="NAME", help="Only this zone.")]
Since = Annotated[str | None, Option(metavar="DAY", help="Leave out earlier days: 2025-10-02.")]
Basis = Annotated[
    str | None, Option(metavar="tray|plant|m2", help="What the log's litres are for.")
]
Kc = Annotated[float, Option(help="The crop coefficient.")]
KcEnd = Annotated[float, Option(help="The crop coefficient on the --end day.")]
Topping = Annotated[str | None, Option(metavar="DAY", help="When Kc starts to fall.")]
End = Annotated[str | None, Option(metavar="DAY", help="When Kc reaches --kc-end.")]
DrainageFraction = Annotated[
    float, Option(help="The share of irrigation to drain: irrigation = uptake / (1 - fraction).")
]


@app.command()
@with_table_options
def calibrate(
    log: LogFile,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Save the calibration here, not to stdout.")
    ] = None,
    model: Annotated[
        str, Option(metavar="auto|tvpd", help="tvpd is the paper's free fit, unsafe on few days.")
    ] = "auto",
    zone: ZoneName = None,
    since: Since = None,
    basis: Basis = None,
    area: Annotated[
        float | None, Option(help="m² per tray or plant, for tvpd.  [default: 1.5]")
    ] = None,
    kc: Kc = 1.4,
    kc_end: KcEnd = 0.7,
    topping: Topping = None,
    end: End = None,
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Learn how uptake follows radiation and VPD, from five days or more."""
    from etmap.greenhouse.log import volume_unit
    from etmap.workflow.greenhouse import calibrate_greenhouse

    calibration = calibrate_greenhouse(
        log,
        output,
        model=model,
        zone=zone,
        since=since,
        basis=basis,
        area=area,
        kc=kc,
        kc_end=kc_end,
        topping=topping,
        end=end,
        overwrite=overwrite,
        **reading,
    )
    for name, fitted in calibration.zones.items():
        say(_describe(name, fitted, volume_unit(calibration.basis)))
    falling = f" until {topping}, and falls to {kc_end:g} on {end}" if topping else ""
    say(f"Kc is {kc:g}{falling}.")
    if output is None:
        echo(calibration.to_json(), nl=False)
    else:
        say(f"Wrote {output}")


@app.command()
@with_table_options
def advise(
    calibration: Annotated[
        Path,
        Argument(
            metavar="CALIBRATION|LOG",
            help="A saved calibration, or the log itself, to calibrate on its latest days.",
        ),
    ],
    conditions: Annotated[
        Path | None, Argument(help="A table of days to advise: date, radiation and vpd.")
    ] = None,
    radiation: Annotated[float | None, Option(help="The day's sum, in MJ/m².")] = None,
    vpd: Annotated[float | None, Option(help="The day's mean, in kPa.")] = None,
    temperature: Annotated[float | None, Option(help="Mean in °C, in place of --vpd.")] = None,
    rh: Annotated[float | None, Option(help="Mean in %, with --temperature.")] = None,
    date: Annotated[str | None, Option(metavar="DAY", help="The day.  [default: today]")] = None,
    zone: ZoneName = None,
    drainage_fraction: DrainageFraction = 0.2,
    since: Since = None,
    basis: Basis = None,
    output: OutputFile = None,
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Predict a day's uptake, and the irrigation that gives the target drainage."""
    from etmap.workflow.greenhouse import advise_irrigation

    advice = advise_irrigation(
        calibration,
        conditions,
        radiation=radiation,
        vpd=vpd,
        temperature=temperature,
        rh=rh,
        date=date,
        zone=zone,
        drainage_fraction=drainage_fraction,
        since=since,
        basis=basis,
        **reading,
    )
    emit_table(advice, output, overwrite=overwrite, inputs=[calibration, conditions])
    for day in advice.drop_duplicates("zone", keep="last").itertuples():
        digits = ".2f" if day.irrigation >= 1 else ".3f"
        say(
            f"{day.zone}, {day.date:%Y-%m-%d}: give {day.irrigation:{digits}} ({day.unit}); the "
            f"90 % interval is {day.irrigation_low:{digits}} to {day.irrigation_high:{digits}}."
        )
    say(
        f"Irrigation is uptake / (1 - {drainage_fraction:g}), "
        f"so that {100 * drainage_fraction:g} % of it drains."
    )


@app.command()
@with_table_options
def compare(
    log: LogFile,
    output: OutputFolder,
    models: Annotated[
        str, Option(metavar="A,B", help="Which to score.")
    ] = "tvpd, forest, knn, auto, yesterday",
    schemes: Annotated[
        str, Option(metavar="A,B", help="How to hold days out.")
    ] = "first-5, first-10, first-15, first-20, first-25, rolling, 10-fold",
    all_drivers: Annotated[
        bool,
        Option("--all-drivers", help="Give forest and knn day of year, temperature and rh too."),
    ] = False,
    drainage_fraction: DrainageFraction = 0.2,
    classify: Annotated[
        str, Option(metavar="auto|tvpd", help="Whose rolling advice the classifiers study.")
    ] = "auto",
    zone: ZoneName = None,
    since: Since = None,
    basis: Basis = None,
    kc: Kc = 1.4,
    kc_end: KcEnd = 0.7,
    topping: Topping = None,
    end: End = None,
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Score the models on days that they were not calibrated on."""
    from etmap.workflow.greenhouse import compare_greenhouse

    with progress_bar() as progress:
        comparison = compare_greenhouse(
            log,
            output,
            models=models,
            schemes=schemes,
            all_drivers=all_drivers,
            drainage_fraction=drainage_fraction,
            classify=classify,
            zone=zone,
            since=since,
            basis=basis,
            kc=kc,
            kc_end=kc_end,
            topping=topping,
            end=end,
            overwrite=overwrite,
            progress=progress,
            **reading,
        )
    say(f"RMSE of daily uptake ({comparison.unit}) on held-out days:")
    echo(comparison.rmse.to_string(float_format="{:.3f}".format, index_names=False))
    say(f"Wrote {output}")


def _describe(name: str, zone: "Zone", unit: str) -> str:
    seen, fit = zone.seen, zone.equation
    split = "no breakpoint" if fit.breakpoint is None else f"breakpoint {fit.breakpoint:.3f} kPa"
    davies = "not possible" if zone.davies_p is None else f"p = {zone.davies_p:.2g}"
    return (
        f"{name}: {fit.model} on {seen.days} days, {seen.first_day} to {seen.last_day}; "
        f"{split} (Davies' test {davies})\n  uptake ({unit}) = {fit.formula}"
    )
