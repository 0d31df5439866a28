"""What a study's report, picture and workbook show its client, who does not run etmap."""

import re
from collections.abc import Iterable
from dataclasses import replace

from etmap.crops.study import WaterStudy
from etmap.errors import Finding
from etmap.messages import between, field_label
from etmap.settings.water import WaterSettings

_NAMES = "|".join(name.replace("_", "[-_]") for name in WaterSettings.model_fields)
# An option as the command line, Python and job files spell it.
_OPTION = re.compile(rf"(?<![\w-])(?:--({_NAMES})(?![\w-])|`({_NAMES})`|({_NAMES})(?= ?=))")
_COMMAND = re.compile(r"`etmap \w+")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`-])")


def headline_zones(study: WaterStudy) -> tuple[str, list[str]]:
    """The zone that stands for the study, and the zones whose crops make it up."""
    if study.has_total:
        return study.main_zone, study.peaks["zone"].tolist()[:-1]
    return study.main_zone, [study.main_zone]


def delivery_in_words(study: WaterStudy) -> str:
    """What a duty was worked out for: `an efficiency of 45 %, running 12 hours a day`."""
    low, high = 100 * study.crops["efficiency"].min(), 100 * study.crops["efficiency"].max()
    shares = between(f"{low:.3g}", f"{high:.3g}", " to ")
    words = f"an efficiency of {shares} %"
    if study.conveyance:
        words = f"a field efficiency of {shares} %, a conveyance of {100 * study.conveyance:.3g} %"
    return f"{words}, running {study.hours:g} hours a day"


def client_notes(findings: Iterable[Finding]) -> list[Finding]:
    """The findings without their advice on how to run etmap. `run.json` has them whole."""
    return [
        replace(finding, message=_without_options(finding.message))
        for finding in findings
        if not finding.idle_option
    ]


def _without_options(message: str) -> str:
    """The first sentence states the fact, so it stays, with any option in plain words."""
    fact, *others = _SENTENCE_END.split(message)
    fact = _OPTION.sub(_in_words, fact)
    kept = [text for text in others if not _OPTION.search(text) and not _COMMAND.search(text)]
    return " ".join([fact, *kept])


def _in_words(option: re.Match[str]) -> str:
    name = option[0].strip("-`").replace("-", "_")
    return f"“{field_label(name)}”"
