"""No command replaces a file that it reads, even with --overwrite."""

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "et0 scores.csv -o scores.csv",
        "et0 . -o scores.csv",
        "et0 scores.csv --sites sites.csv -o sites.csv",
        "interpolate scores.csv --at sites.csv -o sites.csv",
        "interpolate scores.csv --at sites.csv -o ../data/scores.csv",
        "train scores.csv -o scores.csv",
        "compare scores.csv -o .",
        "forecast scores.csv --backtest -o .",
    ],
)
def test_an_input_is_never_the_output(cli, given_et0, tmp_path, monkeypatch, command):
    folder = tmp_path / "data"
    folder.mkdir()
    monkeypatch.chdir(folder)
    stations = given_et0((10, 45, 3), (11, 45, 4), (10, 46, 5))
    stations.to_csv("scores.csv", index=False)
    if "sites.csv" in command:
        stations[["station", "lat", "lon"]].drop_duplicates().to_csv("sites.csv", index=False)
    before = {path: path.read_bytes() for path in folder.iterdir()}

    run = cli(*command.split(), "--overwrite")

    assert run.code == 1
    assert "is an input of this run" in run.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
