import hashlib
import http.server
import socket
import threading

import pytest

import etmap
from etmap.errors import DownloadError
from etmap.records.sources import wmo_download as download

# Id, latitude, longitude, country, name and daily range.
STATIONS = [
    *((f"{n:08}", -17 - n / 10, 178.0, "Fiji", f"Near{n}", 8) for n in range(1, 13)),
    ("99999999", -18.0, -178.8, "Fiji", "Across, the line", 8),
    ("99999999", -17.5, 177.5, "Fiji", "Nameless", 8),
    ("00000020", -17.6, 177.9, "Fiji", "Extremes", 25),
    ("00000021", -17.7, 168.3, "Vanuatu", "Far", 8),
]


def made_up_table(element, value):
    lines = ["Elem,Rgn,ID,WIGOS_ID,Latitude,Longitude,Elevation,Country,Station,Jan,...,Annual"]
    for station, lat, lon, country, name, spread in STATIONS:
        months = f",{value(spread):8.1f}" * 11 + ",   -99.9,   -99.9"
        place = f"{lat:8.3f},{lon:8.3f},  50.0,{country:20},{name:20}"
        lines.append(f"00{element},5,{station},0-0 ,{place}{months}")
    return "\n".join(lines).encode()


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path.removeprefix("/"))
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(self.server.spoil(content))

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A loopback server in the place of WMO's, with nothing on it yet."""
    with http.server.HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.requests, server.spoil = {}, [], bytes
        monkeypatch.setattr(download, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("ETMAP_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("ETMAP_WMO_SOURCE", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def made_up(mirror, monkeypatch):
    tables = [
        made_up_table(3, lambda _: 30),
        made_up_table(4, lambda spread: 30 - spread),
        made_up_table(7, lambda _: 25),
        made_up_table(8, lambda _: 217),
        made_up_table(1, lambda _: 62),
    ]
    mirror.files = dict(zip(download.SHA256, tables, strict=True))
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in mirror.files.items()}
    monkeypatch.setattr(download, "SHA256", hashes)
    return mirror


def test_all_but_the_doubtful_stations_are_read(load, made_up, said):
    stations = load("wmo")
    assert set(stations.sites["name"]) == {station[4] for station in STATIONS} - {"Extremes"}
    assert stations.set_aside.to_dict("index") == {"00000020": {"lat": -17.6, "lon": 177.9}}
    assert stations.values("rain")[0] == 2
    assert "Extremes (Fiji)" in said(stations, "doubtful-station")
    first = stations.records.iloc[0]
    assert first[["tmax", "tmin", "ea", "sunshine"]].tolist() == pytest.approx([30, 22, 2.5, 7])
    assert stations.records.iloc[11, 5:].isna().all()


def test_a_station_with_doubtful_temperatures_is_still_a_gauge(load, made_up):
    gauge = load("wmo", gauges=True).select(["00000020"])
    assert gauge.values("rain")[0] == 2
    assert gauge.records["tmax"].isna().all()


def test_a_mirror_without_the_rain_still_gives_the_rest(load, made_up, said):
    del made_up.files[download.RAIN_TABLE]
    stations = load("wmo")
    assert len(stations.sites) == 15
    assert "404" in said(stations, "no-rain")


def test_maps_name_the_years_of_the_normals(made_up):
    assert etmap.make_maps("wmo", "Fiji", rasters_only=True).job.tags["PERIOD"] == "1991-2020"


def test_files_are_fetched_once(made_up):
    assert download.fetch_wmo() == download.fetch_wmo()
    assert len(made_up.requests) == 4


def test_a_spoilt_cache_is_fetched_again(made_up):
    path = download.fetch_wmo()[0]
    path.write_bytes(b"spoilt")
    assert download.fetch_wmo()[0].read_bytes() == made_up.files[path.name]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda content: content[:500], "connection was cut"), (bytes.swapcase, "SHA-256")],
)
def test_a_bad_download_leaves_nothing_behind(made_up, tmp_path, spoil, message):
    made_up.spoil = spoil
    with pytest.raises(DownloadError, match=f"{message}.*--wmo-source"):
        download.fetch_wmo()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    made_up.spoil = bytes
    assert len(download.fetch_wmo()) == 4


def test_a_mirror_without_the_files(mirror):
    with pytest.raises(DownloadError, match="answered 404"):
        download.fetch_wmo()


def test_no_network_matters_only_the_first_time(made_up, monkeypatch):
    def unplugged(*_):
        raise OSError("Network is unreachable")

    with monkeypatch.context() as offline:
        offline.setattr(socket.socket, "connect", unplugged)
        with pytest.raises(DownloadError, match="no network"):
            download.fetch_wmo()
    fetched = download.fetch_wmo()
    monkeypatch.setattr(socket.socket, "connect", unplugged)
    assert download.fetch_wmo() == fetched


def test_a_local_folder_is_verified_too(load, save, made_up, monkeypatch, tmp_path):
    paths = [save(content, f"copy/{name}") for name, content in made_up.files.items()]
    assert len(load("wmo", wmo_source=str(tmp_path / "copy")).sites) == 15
    monkeypatch.setenv("ETMAP_WMO_SOURCE", str(tmp_path / "copy"))
    paths[1].write_bytes(paths[1].read_bytes() + b"\n")
    with pytest.raises(DownloadError, match=r"TMIN\.csv: differs"):
        load("wmo")
    assert len(load(tmp_path / "copy").sites) == 15
    assert not made_up.requests


def test_the_real_tables_match_their_pinned_hashes(load, mirror, shared_data, said):
    mirror.files = {path.name: path.read_bytes() for path in (shared_data / "wmo").iterdir()}
    world = load("wmo")
    assert 5400 < len(world.sites) < 5600
    doubts = [f.parts[1] for f in world.findings if f.code == "doubtful-station"]
    for country in ("Armenia", "Niger", "Mongolia"):
        assert f"({country})" in str(doubts)
    assert {"Barkhan", "Dalbandin"} <= set(world.sites["name"])
