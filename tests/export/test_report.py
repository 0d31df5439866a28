import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

import etmap

# Added to a copy of the page, to say what the browser made of it.
PROBE = """<script>addEventListener("load", () => {
  const seen = {
    images: [...document.images].map(image => image.naturalWidth),
    fetched: performance.getEntriesByType("resource").map(entry => entry.name),
    scripts: document.scripts.length,
    overflow: document.documentElement.scrollWidth - innerWidth,
    text: document.body.innerText,
  };
  document.body.textContent = "SEEN" + JSON.stringify(seen) + "SEEN";
})</script>"""


@pytest.fixture
def chromium(require, tmp_path):
    program = require(shutil.which("chromium") or shutil.which("google-chrome"), "needs Chromium")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")

    def run(report, *more):
        page = tmp_path / "alone.html"
        page.write_text(report.read_text("utf-8") + PROBE * ("--dump-dom" in more), "utf-8")
        done = subprocess.run(
            [program, *flags, *more, page.as_uri()], capture_output=True, timeout=120
        )
        return done.stdout.decode()

    return run


def look(chromium, report):
    return json.loads(html.unescape(chromium(report, "--dump-dom").split("SEEN")[1]))


def test_the_report_stands_alone_and_agrees_with_the_tables(chromium, colorado_folder):
    seen = look(chromium, colorado_folder / "report.html")
    assert len(seen["images"]) == 5
    assert min(seen["images"]) > 600
    assert (seen["fetched"], seen["scripts"]) == ([], 1)
    assert seen["overflow"] <= 0
    region = pd.read_csv(colorado_folder / "zones.csv").iloc[0]
    errors = json.loads((colorado_folder / "run.json").read_text("utf-8"))["leave_one_out"]
    for expected in (
        f"{region['annual_mm']:,.0f} mm/year",
        f"{errors['total_rmse_mm']:.0f} mm/year",
        "185 estimated",
        "not a canal duty",
        "above the highest station",
        "FAO Irrigation and Drainage Paper 56",
    ):
        assert expected in seen["text"]
    assert not re.search(r"\b(nan|None)\b", seen["text"])


def test_the_report_prints_on_a_few_pages(chromium, colorado_folder, tmp_path):
    chromium(colorado_folder / "report.html", f"--print-to-pdf={tmp_path / 'report.pdf'}")
    assert 5 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 11


def test_names_stay_text(chromium, tmp_path, given_et0, boundary):
    name = r"=<script>alert(1)</script> $\oops$ {{ 7*7 }} 站"
    stations = given_et0((70.2, 30.2, 3), (70.8, 30.8, 5)).assign(name=name)
    region = boundary((70, 30, 70.5, 31), (70.5, 30, 71, 31), name=[name, "_east"])
    etmap.make_maps(stations, region, tmp_path / "out", resolution=0.1)
    seen = look(chromium, tmp_path / "out" / "report.html")
    assert seen["scripts"] == 1
    assert seen["text"].count(name) == 4
    assert pd.read_csv(tmp_path / "out" / "zones.csv")["zone"][1] == "'" + name
    assert set(pd.read_csv(tmp_path / "out" / "stations.csv")["name"]) == {"'" + name}


def test_the_headline_describes_the_map_below_it(tmp_path, given_et0, boundary):
    def year(number, west, east):
        return given_et0((70.05, 30.55, west), (70.95, 30.55, east)).assign(year=number)

    series = pd.concat([year(2001, 2, 6), year(2002, 6, 2)])
    zones = boundary((70, 30, 70.5, 31), (80, 30, 85, 35), name=["Inside", "Elsewhere"])
    options = {"each_year": True, "resolution": 0.1, "max_distance": 40, "interpolator": "idw"}
    etmap.make_maps(series, boundary((70, 30, 71, 31)), tmp_path, zones=zones, **options)
    page = (tmp_path / "report.html").read_text("utf-8")
    mapped = pd.read_csv(tmp_path / "zones.csv")["mapped_percent"][0]
    assert f"the mapped {mapped:.0f} % of the region</span>" in page
    assert "The map is flat: about 1,460 mm/year everywhere." in page
    assert ">Inside</td>" in page
    assert ">Elsewhere</td>" not in page
    assert "ET₀ at the stations: 2 given." in page


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def first_row(page, table):
    row = page[page.index(table) :].split("<tbody>")[1].split("</tr>")[0]
    return [float(cell.replace(",", "")) for cell in re.findall(r"<td>([+\d,.]+)</td>", row)]


def test_a_report_on_the_world_climate_says_so_first_and_shows_every_series(tmp_path):
    result = etmap.make_maps("world", "37,9,38,10", tmp_path, resolution=0.25, season="wet=6-9")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "no local station" in page[: page.index("<img")]
    assert page.count("<img") == len(result.job.series) + 1
    expected = result.zones.loc[0, ["rain_annual_mm", "deficit_annual_mm"]].tolist()
    assert first_row(page, 'class="further"')[:2] == pytest.approx(expected, abs=0.55)
    assert "Rain is less certain" in page


def test_the_report_gives_the_trend_of_zones_csv(tmp_path, given_et0, boundary):
    years = [
        given_et0((70.5, 30.5, 4 + n / 50 + n % 3 / 30)).assign(year=2000 + n) for n in range(12)
    ]
    options = {"variability": True, "annual_only": True, "each_year": True, "no_screening": True}
    region = boundary((70, 30, 71, 31))
    zone = etmap.make_maps(pd.concat(years), region, tmp_path, resolution=0.25, **options).zones
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "year by year" in page
    slope, *_, dry_year = first_row(page, 'id="trends"')
    assert slope == pytest.approx(zone["trend_mm_decade"][0], abs=0.06)
    assert dry_year == pytest.approx(zone["annual_p80_mm"][0], abs=0.55)
    assert not re.search(r"\b(0 %|1 of the 1|nan|None)\b", text_of(page[page.index("<body") :]))


def test_the_section_on_trust_leads_with_the_whole_error(colorado_folder):
    page = (colorado_folder / "report.html").read_text("utf-8")
    whole = re.search(r"± ([\d,]+) mm", page)[1]
    trust = page.split("How far to trust it")[1]
    assert re.search(r"\d[\d,]*", trust.split("<p", 1)[1])[0] == whole
    assert trust.index("whole error") < trust.index("left out in turn")
