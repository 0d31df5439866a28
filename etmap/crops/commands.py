"""Command areas: the zones of a scheme that each have their own plan or area, and add up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from etmap.crops.plan import CroppingPlan
from etmap.errors import Finding, InputError, did_you_mean, some_of
from etmap.messages import option, unused_option
from etmap.settings.water import WaterSettings
from etmap.tables.spelling import squashed

TOTAL = "Total"


@dataclass(frozen=True)
class Command:
    """A zone with what it grows. With no area, the plan's hectares imply one."""

    name: str
    site: int  # the number of its polygon or place
    plan: CroppingPlan
    area_ha: float | None


@dataclass(frozen=True)
class ZoneFields:
    """What the fields of the polygons or places give, by their names."""

    header: str = ""  # of the hectares
    hectares: Mapping[str, float] = field(default_factory=dict)
    soils: Mapping[str, float] = field(default_factory=dict)  # mm of available water per metre


def has_zones(plan: CroppingPlan) -> bool:
    """Whether the plan says in which zone each crop grows."""
    return any(crop.zone for crop in plan.crops)


def commands_of(
    plan: CroppingPlan,
    sites: Sequence[str],
    stated: ZoneFields,
    settings: WaterSettings,
    drawn_ha: Sequence[float] | None = None,
) -> tuple[list[Command], list[Finding]]:
    """Each command's plan and area. There are none if the zones have neither of their own.

    Parameters
    ----------
    plan : CroppingPlan
        The whole scheme's.
    sites : sequence of str
        The names of the polygons or places.
    stated : ZoneFields
        From their fields.
    settings : WaterSettings
        Its `area_ha` is shared among the commands, unless the plan gives each its hectares.
    drawn_ha : sequence of float, optional
        The polygons' areas, which serve where nothing else gives one.
    """
    if has_zones(plan):
        commands, findings = _by_name(plan, sites, is_part=bool(settings.where))
    elif stated.hectares.keys() >= set(sites):
        commands, findings = [Command(name, n, plan, None) for n, name in enumerate(sites)], []
    elif stated.hectares:
        lacking = some_of(name for name in sites if name not in stated.hectares)
        message = f"The areas in {stated.header!r} were not used, as there is none for {lacking}."
        return [], [Finding("zone-areas-unused", message)]
    else:
        return [], []
    if len(commands) > 1 and any(command.name == TOTAL for command in commands):
        raise InputError(f"A zone is called {TOTAL}, which is the name of their sum. Rename it.")
    commands = [replace(each, area_ha=stated.hectares.get(each.name)) for each in commands]
    if any(command.area_ha for command in commands):
        findings.append(Finding("zone-areas", f"Areas are those in {stated.header!r}.", "note"))
    if has_zones(plan) and plan.in_hectares:
        if settings.area_ha:
            findings.append(unused_option("area_ha", "the plan gives each zone its hectares"))
        return commands, findings
    if lacking := some_of(command.name for command in commands if not command.area_ha):
        if len(commands) == 1 and (settings.area_ha or drawn_ha is None):
            return [replace(commands[0], area_ha=settings.area_ha)], findings
        if drawn_ha is None:
            raise InputError(
                f"The zones cannot be added up without the area of {lacking}. Give the plan an "
                "`area (ha)` column in place of shares, or give the places one."
            )
        commands = [replace(x, area_ha=x.area_ha or drawn_ha[x.site]) for x in commands]
        message = (
            f"No area is given for {lacking}, so the polygon's own is used. If only part of it is "
            "irrigated, give the polygons an `area_ha` field, or the plan an `area (ha)` column."
        )
        findings.append(Finding("zone-area-drawn", message))
    return _sharing(commands, settings.area_ha, findings)


def on_their_soils(
    commands: Sequence[Command], sites: Sequence[str], stated: ZoneFields, settings: WaterSettings
) -> list[Command]:
    """Each crop on the soil of its row, or else of its zone, or else of the option."""
    if not settings.soil:
        return list(commands)
    plans: dict[tuple[int, float | None], CroppingPlan] = {}  # so that equal plans stay one
    placed = []
    for command in commands:
        soil = stated.soils.get(sites[command.site], settings.soil_mm_m)
        plan = plans.setdefault((id(command.plan), soil), command.plan.on_soil(soil))
        bare = [x.label for x in plan.crops if "soil" not in x.figures and not x.is_flooded]
        if bare:
            raise InputError(
                f"There is no soil for {some_of(bare)} in {command.name}, though others have one. "
                f"Fill it in, or give {option('soil')} for the rest."
            )
        placed.append(replace(command, plan=plan))
    return placed


def _sharing(
    commands: Sequence[Command], area_ha: float | None, findings: list[Finding]
) -> tuple[list[Command], list[Finding]]:
    """The scheme's area, and the hectares of a plan for all of it, in proportion to each area."""
    areas = [command.area_ha or 0.0 for command in commands]
    whole = sum(areas)
    if area_ha and round(area_ha) != round(whole):
        message = (
            f"The zones' areas add up to {whole:,.0f} ha. They were scaled to the "
            f"{area_ha:,.10g} ha of {option('area_ha')}."
        )
        findings = [*findings, Finding("zone-areas-scaled", message)]
    shared = []
    for command, area in zip(commands, areas, strict=True):
        plan = command.plan
        if plan.in_hectares:
            crops = tuple(replace(crop, share=crop.share * area / whole) for crop in plan.crops)
            plan = replace(plan, crops=crops)
        shared.append(replace(command, plan=plan, area_ha=area * ((area_ha or whole) / whole)))
    return shared, findings


def _by_name(
    plan: CroppingPlan, sites: Sequence[str], *, is_part: bool
) -> tuple[list[Command], list[Finding]]:
    """The plan's zones at the sites of their names. A single other site serves them all."""
    plans = {
        zone: replace(plan, crops=tuple(crop for crop in plan.crops if crop.zone == zone))
        for zone in dict.fromkeys(crop.zone for crop in plan.crops)
    }
    numbers = {squashed(name): number for number, name in enumerate(sites)}
    numbers |= {name: number for number, name in enumerate(sites)}
    found = {zone: numbers.get(zone, numbers.get(squashed(zone))) for zone in plans}
    site_of = {zone: site for zone, site in found.items() if site is not None}
    if len(sites) == 1 and not site_of and not is_part:
        note = Finding("one-climate", f"Every zone has the climate of {sites[0]}.", "note")
        return [Command(zone, 0, own, None) for zone, own in plans.items()], [note]
    findings = []
    if unknown := [zone for zone in plans if zone not in site_of]:
        if not site_of or not (is_part or len(sites) == 1):
            raise InputError(
                f"{plan.name}: no polygon or place is called {some_of(unknown, 20)}."
                f"{did_you_mean(unknown[0], sites)} They are {some_of(sites, 12)}. Correct the "
                f"plan, or choose the polygons' field of names with {option('zone_field')}. "
                "Merge any polygons that share a name."
            )
        message = f"{plan.name}: these zones are not in this study: {some_of(unknown, 20)}."
        findings.append(Finding("plan-zone-unused", message))
    if idle := {name: name for n, name in enumerate(sites) if n not in site_of.values()}:
        before = "These zones were left out, as the plan has no crop for them: "
        findings.append(Finding.listing("zone-without-plan", before, idle))
    commands = [Command(sites[site], site, plans[zone], None) for zone, site in site_of.items()]
    return sorted(commands, key=lambda command: command.site), findings
