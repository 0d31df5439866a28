"""What the `column` option says of grids: which array is which, and which to leave out."""

import re
from collections.abc import Mapping
from dataclasses import replace

from etmap.climate.grids.cube import Cube
from etmap.climate.grids.publishers import VARIABLES, variable_named
from etmap.errors import SettingsError, did_you_mean, some_of
from etmap.messages import option
from etmap.tables.spelling import squashed

_NONE = "none"


class Choices:
    """A `Chooser`. With stations the option is theirs first, so only an array's name counts."""

    def __init__(self, column: Mapping[str, str], *, with_stations: bool) -> None:
        self._with_stations = with_stations
        self._variable_of: dict[str, str] = {}
        self._unmatched: dict[str, dict[str, str]] = {}
        for key, value in column.items():
            if value.lower() == _NONE:
                text, variable = key, _NONE
            elif named := key if key in VARIABLES else variable_named(key):
                text, variable = value, named
            elif value in VARIABLES:
                text, variable = key, value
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

    def applied(self, cubes: list[Cube], unread: list[str]) -> list[Cube]:
        """All the cubes, with `wind=none` obeyed whatever the files call their wind."""
        if self._with_stations:
            return cubes
        for text, said in self._unmatched.items():
            unwanted = [
                cube
                for cube in cubes
                if f"{cube.variable}_".startswith(f"{variable_named(text) or text}_")
            ]
            if self._variable_of[text] != _NONE or not unwanted:
                names = dict.fromkeys([*(cube.name for cube in cubes), *unread])
                raise SettingsError(
                    f"{option('column', said)}: no grid or file is called {text!r}. There are "
                    f"{some_of(names, 8)}."
                )
            cubes = [replace(cube, variable=None) if cube in unwanted else cube for cube in cubes]
        return cubes
