"""NetCDF in folders whose names are not ASCII."""

import os

import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr

from etmap.companions import open_netcdf

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture(params=["any path", "ASCII paths only"])
def folder(request, tmp_path, monkeypatch):
    """The library as on Linux, and as on Windows for letters outside the code page."""
    real = netCDF4.Dataset

    def dataset(path, *arguments, **keywords):
        if request.param == "ASCII paths only" and not str(path).isascii():
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **keywords)

    monkeypatch.setattr(netCDF4, "Dataset", dataset)
    monkeypatch.setattr(os, "chdir", lambda _: pytest.fail("other threads use relative paths"))
    (tmp_path / "données").mkdir()
    return tmp_path / "données"


@pytest.mark.parametrize("size", [3, 300_000])
@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_reading(folder, form, size):
    values = np.arange(size, dtype=float)
    with netCDF4.Dataset(folder.parent / "a.nc", "w", format=form) as file:
        file.history = "long " * 2000
        file.createDimension("x", size)
        file.createVariable("tmax", "f8", "x")[:] = values
    path = (folder.parent / "a.nc").rename(folder / "été.nc")
    with open_netcdf(path) as file:
        np.testing.assert_array_equal(file["tmax"][:], values)
        assert file.filepath().endswith(".nc")  # xarray asks for it
    path.write_bytes(b"")
    with pytest.raises(OSError, match=r"NetCDF|Invalid"), open_netcdf(path):
        pass


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    path = tmp_path / "a.nc"
    xr.Dataset({"tmax": ("x", np.arange(100_000.0))}).to_netcdf(path, format="NETCDF4")
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(OSError, match="NetCDF"), open_netcdf(path):
        pass
    path.write_bytes(b"a new download")  # Windows refuses this while the file is held


def test_a_file_can_be_replaced_once_it_is_read(tmp_path):
    for value in (1.0, 2.0):
        xr.Dataset({"tmax": ("x", [value])}).to_netcdf(tmp_path / "a.nc", format="NETCDF4")
        with open_netcdf(tmp_path / "a.nc") as file:
            assert file["tmax"][0] == value


def test_writing(folder, monkeypatch):
    with open_netcdf(folder / "et0.nc", "w") as file:
        file.createDimension("x", 2)
        file.createVariable("et0", "f4", ("x",), zlib=True)[:] = [1, 2]
        file.createDimension("y", 2)
        file.createVariable("rain", "f4", ("y", "x"))[:] = 3
    monkeypatch.undo()
    path = (folder / "et0.nc").rename(folder.parent / "et0.nc")
    with xr.open_dataset(path) as written, rasterio.open(f"netcdf:{path}:rain") as raster:
        assert written["et0"].to_numpy().tolist() == [1, 2]
        assert (raster.read() == 3).all()
