import os
from pathlib import Path

import pandas as pd
import pytest

from etmap.errors import OutputError
from etmap.export.folder import staged_file, staged_folder
from etmap.export.tables import csv_text

NAMES = ["a.tif", "b.tif", "c.csv", "run.json"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX files")
windows_only = pytest.mark.skipif(os.name != "nt", reason="only Windows locks an open file")


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write(folder, text, names=NAMES):
    with staged_folder(folder, overwrite=True, inputs=[], names=NAMES) as stage:
        for name in names:
            (stage / name).write_text(text)


def write_file(path, text, overwrite=True):
    with staged_file(path, overwrite=overwrite, inputs=[]) as temporary:
        temporary.write_text(text)


def test_only_earlier_results_are_replaced(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "mine.tif").write_text("kept")
    write(tmp_path, "new", ["a.tif"])
    assert contents(tmp_path) == {"a.tif": "new", "mine.tif": "kept"}


@pytest.mark.parametrize("written", [NAMES, ["a.tif"]])
def test_a_lone_file_with_a_results_name_is_the_users(tmp_path, written):
    (tmp_path / "c.csv").write_text("mine")
    with pytest.raises(OutputError, match=r"c\.csv, which etmap has no record of writing"):
        write(tmp_path, "new", written)
    assert contents(tmp_path) == {"c.csv": "mine"}


def test_a_folder_with_a_results_name_is_never_a_result(tmp_path):
    write(tmp_path, "old", NAMES[1:])
    (tmp_path / "a.tif").mkdir()
    with pytest.raises(OutputError, match=r"a\.tif, which etmap has no record of writing"):
        write(tmp_path, "new")
    assert (tmp_path / "b.tif").read_text() == "old"


def test_a_file_saved_during_the_run_is_not_replaced(tmp_path):
    with (
        pytest.raises(OutputError, match="no record"),
        staged_folder(tmp_path, overwrite=True, inputs=[], names=NAMES) as stage,
    ):
        (stage / "c.csv").write_text("new")
        (tmp_path / "c.csv").write_text("mine")
    assert contents(tmp_path) == {"c.csv": "mine"}


@posix_only
def test_replaced_files_keep_their_permissions(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "a.tif").chmod(0o600)
    (tmp_path / "c.csv").chmod(0o464)
    write(tmp_path, "new")
    write_file(tmp_path / "c.csv", "newer")
    assert [(tmp_path / x).stat().st_mode & 0o777 for x in ("a.tif", "c.csv")] == [0o600, 0o464]


@posix_only
def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_file(pipe, "a,b", overwrite=False)
    assert (os.read(reader, 99), pipe.is_fifo()) == (b"a,b", True)
    os.close(reader)


@posix_only
def test_an_output_that_the_shell_has_opened_is_added_to(tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("first", file=log, flush=True)
        write_file(Path(f"/dev/fd/{log.fileno()}"), "second", overwrite=False)
    assert contents(tmp_path) == {"log": "first\nsecond"}


@posix_only
def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "2025.csv").write_text("old")
    (tmp_path / "latest.csv").symlink_to("2025.csv")
    write_file(tmp_path / "latest.csv", "new")
    assert (tmp_path / "latest.csv").is_symlink()
    assert (tmp_path / "2025.csv").read_text() == "new"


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


@windows_only
@pytest.mark.parametrize("name", NAMES)
def test_an_open_result_stops_the_run_until_it_is_closed(tmp_path, name):
    write(tmp_path, "old")
    with (tmp_path / name).open():
        with pytest.raises(OutputError, match="Close the files in QGIS"):
            write(tmp_path, "new")
        with pytest.raises(OutputError, match="Close the files in QGIS"):
            write_file(tmp_path / name, "new")
    assert contents(tmp_path) == dict.fromkeys(NAMES, "old")
    write(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(NAMES, "new")


def test_a_read_only_result_does_not_block_later_runs(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "a.tif").chmod(0o444)
    write(tmp_path, "new")
    write(tmp_path, "newer")
    assert contents(tmp_path) == dict.fromkeys(NAMES, "newer")


def test_a_path_that_is_too_long_is_named_as_the_cause(tmp_path):
    with pytest.raises(OutputError, match="too long for this system"):
        write(tmp_path / ("x" * 300), "new")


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
