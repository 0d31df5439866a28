from pathlib import Path

import pandas as pd
import pytest

from etmap.errors import OutputError
from etmap.export.folder import staged_file, staged_folder
from etmap.export.tables import csv_text

NAMES = ["a.tif", "b.tif", "c.csv", "run.json"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write(folder, text, names=NAMES):
    with staged_folder(folder, overwrite=True, inputs=[], names=NAMES) as stage:
        for name in names:
            (stage / name).write_text(text)


def test_only_own_files_and_their_sidecars_are_replaced(tmp_path):
    write(tmp_path, "old")
    for name in ("a.tif.aux.xml", "mine.tif", "mine.tif.aux.xml"):
        (tmp_path / name).write_text("kept")
    write(tmp_path, "new", ["a.tif"])
    assert contents(tmp_path) == {"a.tif": "new", "mine.tif": "kept", "mine.tif.aux.xml": "kept"}


@pytest.mark.parametrize("failing_move", range(1, 9))
def test_a_file_held_open_elsewhere_leaves_the_earlier_set_whole(
    tmp_path, monkeypatch, failing_move
):
    write(tmp_path, "old", NAMES[1:])
    before, moves, replace = contents(tmp_path), [], Path.replace

    def as_on_windows(path, target):
        moves.append(path)
        if len(moves) == failing_move:
            raise PermissionError(13, "The file is in use by another process")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(OutputError, match="Close the files in QGIS"):
        write(tmp_path, "new")
    assert contents(tmp_path) == before


def test_a_failure_leaves_no_new_folder_behind(tmp_path):
    with (
        pytest.raises(ZeroDivisionError),
        staged_folder(tmp_path / "out", overwrite=False, inputs=[], names=[]),
    ):
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())


def test_a_single_file_is_replaced_only_when_asked_and_whole(tmp_path):
    target = tmp_path / "et0.csv"
    target.write_text("old")
    with (
        pytest.raises(OutputError, match="--overwrite"),
        staged_file(target, overwrite=False, inputs=[]),
    ):
        pass
    with (
        pytest.raises(KeyboardInterrupt),
        staged_file(target, overwrite=True, inputs=[]) as temporary,
    ):
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"et0.csv": "old"}


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    table = pd.DataFrame(
        {"name": ["=1+1", " @x", None], "lat": [-1.23456789, 0, 1], "bias": [-0.0001, -2, None]}
    )
    assert csv_text(table) == "name,lat,bias\n'=1+1,-1.234568,0.0\n' @x,0.0,-2.0\n,1.0,\n"


def test_the_twins_that_macos_keeps_on_a_usb_drive_are_not_results(tmp_path):
    write(tmp_path, "new", names=["a.tif", "._a.tif"])
    assert contents(tmp_path) == {"a.tif": "new"}
