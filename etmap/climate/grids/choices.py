"""What the `column` option says of grids: which array is which, and which to leave out."""

import re
from dataclasses import replace

from etmap.climate.grids.cube import Cube
from etmap.climate.grids.publishers import VARIABLES, variable_named
from etmap.errors import SettingsError, did_you_mean, some_of
from etmap.messages import option
from etmap.settings.reading import ReadOptions
from etmap.tables.headers import Lexicon, name_and_header
from etmap.tables.spelling import squashed
from etmap.variables import GRID_VARIABLES

_NONE = "none"
MEMBER_AXES = ("member", "member_id", "realization", "ensemble", "number")


def variable_called(name: str) -> str | None:
    """The variable that an option means, by a publisher's name or by one that tables have."""
    if named := variable_named(name):
        return named
    column = Lexicon(GRID_VARIABLES, ReadOptions()).match_alias(name)
    return column.variable.name if column else None


class Choices:
    """The `column` option as a `Chooser`.

    With stations, the option may be about their tables. So it then applies only to an array of
    exactly that name, and it is no error if there is none.
    """

    def __init__(
        self, options: ReadOptions, *, with_stations: bool, every_member: bool = False
    ) -> None:
        self.every_member = every_member
        self._with_stations = with_stations
        self._variable_of: dict[str, str] = {}
        self._unmatched: dict[str, dict[str, str]] = {}
        self._member: int | None = None
        self._has_ensemble = False
        for key, value in options.column_pairs:
            if key.lower() in MEMBER_AXES and value.isdecimal() and int(value) > 0:
                self._member = int(value)
                continue
            name, text = name_and_header(key, value, VARIABLES, variable_called)
            if value.lower() == _NONE:
                text, variable = key, _NONE
            elif named := variable_called(name):
                variable = named
            elif with_stations:
                continue
            else:
                choices = did_you_mean(key, VARIABLES) or f" Choose from {', '.join(VARIABLES)}."
                raise SettingsError(
                    f"{option('column', {key: value})}: grids have no variable {key!r}.{choices}"
                )
            self._variable_of[text], self._unmatched[text] = variable, {key: value}

    def __call__(self, name: str, file_name: str) -> str | None:
        """The variable of an array, which the user may name by a word of its file's name."""
        for text, variable in self._variable_of.items():
            in_file_name = re.search(rf"(?i)(?<![a-z]){re.escape(text)}(?![a-z])", file_name)
            if squashed(text) == squashed(name) or (in_file_name and not self._with_stations):
                self._unmatched.pop(text, None)
                return variable
        return None

    def member(self) -> int | None:
        """Which member of an ensemble is to be read, counted from 1."""
        self._has_ensemble = True
        return self._member

    def applied(self, cubes: list[Cube], unread: list[str]) -> list[Cube]:
        """All the cubes, with `wind=none` obeyed whatever the files call their wind."""
        if self._with_stations:
            return cubes
        if self._member and not self._has_ensemble:
            raise SettingsError(
                f"{option('column', {'member': str(self._member)})}: no grid holds several members "
                "of an ensemble. Drop it."
            )
        for text, said in self._unmatched.items():
            # `wind` covers `wind_east`, and `rh` covers `rh_max`.
            family = f"{variable_called(text) or text}_"
            unwanted = [cube for cube in cubes if f"{cube.variable}_".startswith(family)]
            if self._variable_of[text] != _NONE or not unwanted:
                names = dict.fromkeys([*(cube.name for cube in cubes), *unread])
                raise SettingsError(
                    f"{option('column', said)}: no grid or file is called {text!r}. There are "
                    f"{some_of(names, 8)}."
                )
            cubes = [replace(cube, variable=None) if cube in unwanted else cube for cube in cubes]
        return cubes
