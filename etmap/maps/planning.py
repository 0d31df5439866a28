"""From settings and sources to a map job: which layers there are, and what to say of them."""

from collections.abc import Sequence
from dataclasses import replace

from etmap.errors import Finding, InputError, most_serious_first
from etmap.maps import derived
from etmap.maps.area import Area, RegionSample
from etmap.maps.inputs import Inputs
from etmap.maps.job import MapJob
from etmap.maps.layers import LayerGroup, total_layer
from etmap.maps.source import Review, Source
from etmap.maps.timeline import TimeSpan
from etmap.messages import option
from etmap.methods import potential_method
from etmap.quantities import ET0, MEASURED, RAIN, Quantity
from etmap.settings.mapping import MapSettings, Presentation
from etmap.weather.completeness import thin_period

_MUCH_UNSEEN = 0.1  # less than any one input's share
_ESTIMATED_YEARS = Finding(
    "estimated-years",
    "Changes in humidity, wind and radiation are not seen where those are not measured. A trend or "
    "a change between years is therefore only the part that temperature explains, with any of "
    "those that is measured.",
)


def plan_map(
    settings: MapSettings, area: Area, inputs: Inputs, more: Sequence[LayerGroup] = ()
) -> MapJob:
    """The job that the settings ask for, with any `more` layers of the mean year."""
    sample = RegionSample(area, inputs.dem)
    reviews, findings = _reviews(inputs, sample)
    sources = {quantity: review.source for quantity, review in reviews.items()}

    groups = _step_groups(settings, sources) + _season_groups(settings, list(sources.values()))
    trend_years = _trend_years(settings, inputs)
    estimated = False
    shows_change = trend_years or (settings.baseline and not inputs.scenario)
    if shows_change or settings.each_year:
        unseen = _yearly(settings, inputs).unseen_share(sample.places)
        estimated = bool(unseen.mean() > _MUCH_UNSEEN)
    if estimated:
        findings.append(
            _ESTIMATED_YEARS if shows_change else replace(_ESTIMATED_YEARS, level="note")
        )
    if trend_years:
        groups += _variability_groups(settings, inputs, trend_years, estimated=estimated)
    if inputs.scenario:
        groups += derived.scenario_groups(inputs)
    elif settings.baseline:
        change, found = _change_group(settings, inputs, estimated=estimated)
        groups.append(change)
        findings += found
    groups += more
    if not settings.rasters_only:
        groups += _trust_groups(reviews[ET0])

    notes = {"REFERENCE_SURFACE": "grass (FAO-56)"}
    if formula := potential_method(settings.method):
        notes = {"REFERENCE_SURFACE": f"none: {formula.meaning}", "METHOD": formula.name}
    if stations := reviews[ET0].stations:
        notes |= stations.tags
    if settings.warming:
        notes["WARMING"] = f"{settings.warming:+g} °C"
    return MapJob(
        area=area,
        dem=inputs.dem,
        reviews=reviews,
        groups=_by_year(groups),
        findings=most_serious_first([*area.findings(), *findings]),
        notes=notes,
        presentation=Presentation.of(settings),
        trend_years=tuple(trend_years),
        yearly=_yearly(settings, inputs) if trend_years else None,
    )


def _reviews(inputs: Inputs, sample: RegionSample) -> tuple[dict[Quantity, Review], list[Finding]]:
    """Of ET0, and of each measured quantity that can be mapped beside it."""
    findings = [*inputs.et0.timeline.findings(), *sample.check_dem()]
    reviews = {ET0: inputs.et0.review(sample)}
    findings += reviews[ET0].findings
    for quantity in MEASURED:
        try:
            review = _review_beside_et0(quantity, inputs, sample)
        except InputError as error:  # which must not cost the maps of ET0
            message = f"{quantity.label} is not mapped. {error}"
            findings.append(Finding(f"no-{quantity.name}-map", message))
            continue
        if review:
            reviews[quantity] = review
            for finding in review.findings:
                # Where the gauges are says much the same as where the stations are.
                findings.append(
                    finding.prefixed(f"{quantity.label}: ", "note") if review.stations else finding
                )
    sources = [review.source for review in reviews.values()]
    return reviews, [*inputs.findings_near(sample.places, sources, sample.slack_km), *findings]


def _review_beside_et0(quantity: Quantity, inputs: Inputs, sample: RegionSample) -> Review | None:
    source = inputs.source(quantity)
    if source is None:
        return None
    review = source.review(sample)
    if not set(source.timeline.spans) & set(inputs.et0.timeline.spans):
        lacking = source.timeline.lacking(inputs.et0.timeline)
        raise InputError(f"Its records lack some of the months or days that ET0 has{lacking}.")
    return review


def _step_groups(settings: MapSettings, sources: dict[Quantity, Source]) -> list[LayerGroup]:
    """Each source's months or days with their total, and the balance of ET0 and rain."""
    et0, groups = sources[ET0], []
    for quantity, source in sources.items():
        depths = quantity.summed and (quantity != ET0 or settings.monthly_unit == "mm/month")
        spans = [span for span in et0.timeline.spans if span in source.timeline.spans]
        groups += [LayerGroup.of(source, span, depths=depths) for span in spans]
        if quantity == RAIN:
            years = [span for span in spans if span.whole and not span.daily]
            groups += [derived.balance_group(et0, source, year) for year in years]
    if not settings.annual_only:
        return groups
    if not any(span.whole for span in et0.timeline.spans):
        raise InputError(f"{option('annual_only', True)} needs a year with all its months.")
    return [group.writing(lambda layer: layer.kind != "step") for group in groups]


def _season_groups(settings: MapSettings, sources: list[Source]) -> list[LayerGroup]:
    et0, *others = sources
    groups = []
    for name, season in settings.seasons.items():
        totals = [] if et0.timeline.step == "day" else derived.season_groups(et0, name, season)
        if not totals:
            raise InputError(
                f"The season {name} needs all its months in a row, and the mapped records do not "
                "have them. Give more records or a longer period."
            )
        groups += totals
        years = {group.year for group in totals}
        for source in others:
            groups += [x for x in derived.season_groups(source, name, season) if x.year in years]
    return groups


def _trend_years(settings: MapSettings, inputs: Inputs) -> list[TimeSpan]:
    if not settings.variability:
        return []
    purpose = option("variability", True)
    return derived.whole_years(_yearly(settings, inputs), inputs.settings.years, purpose=purpose)


def _yearly(settings: MapSettings, inputs: Inputs) -> Source:
    return inputs.et0 if settings.each_year else inputs.series.et0


def _variability_groups(
    settings: MapSettings, inputs: Inputs, years: list[TimeSpan], *, estimated: bool
) -> list[LayerGroup]:
    series = _yearly(settings, inputs)
    groups = [derived.variability_group(series, years, estimated=estimated)]
    if not (settings.each_year or settings.rasters_only):  # the zones need their years
        groups += [LayerGroup.of(series, year).writing(lambda layer: False) for year in years]
    return groups


def _change_group(
    settings: MapSettings, inputs: Inputs, *, estimated: bool
) -> tuple[LayerGroup, list[Finding]]:
    assert settings.baseline_years
    series, purpose = inputs.series.et0, option("baseline")
    years = derived.whole_years(series, settings.years, purpose=purpose, fewest=1)
    baseline = derived.whole_years(series, settings.baseline_years, purpose=purpose, fewest=1)
    findings = thin_period("The records", len(baseline), settings.baseline_years)
    if settings.warming:
        message = (
            f"{option('warming')} warms the baseline too, so the change map does not show it. "
            "For its effect, compare a run with it and a run without it."
        )
        findings.append(Finding("warmed-baseline", message))
    return derived.change_group(series, years, baseline, estimated=estimated), findings


def _trust_groups(review: Review) -> list[LayerGroup]:
    """The distance to a station, and the half-width of a typical year's 90 % interval."""
    source, groups = review.source, []
    if review.stations:
        groups.append(review.stations.distance_group())
    if source.has_annual_error:
        unit = total_layer(source.quantity, source.timeline.spans[0]).unit
        quantity = source.quantity.uncertainty(unit)
        groups.append(LayerGroup.derived([quantity], lambda at: [source.annual_half_width(at)]))
    return groups


def _by_year(groups: Sequence[LayerGroup]) -> tuple[LayerGroup, ...]:
    """One group for each year, and one for all that is of no single year."""
    years: dict[int | None, list[LayerGroup]] = {}
    for group in groups:
        years.setdefault(group.year, []).append(group)
    return tuple(map(LayerGroup.joined, years.values()))
