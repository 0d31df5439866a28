"""A wheel of the running etmap, however it was installed. It needs no build tool or network."""

import base64
import csv
import hashlib
import io
import re
import tomllib
import zipfile
from collections.abc import Mapping
from importlib.metadata import distribution, distributions
from pathlib import Path

from etmap import __version__
from etmap.workflow.example import EXAMPLE_FOLDERS, FILES

WHEEL_NAME = f"etmap-{__version__}-py3-none-any.whl"
_PACKAGE = Path(__file__).parents[2]
_INFO = f"etmap-{__version__}.dist-info"
# convertdate needs it, and PyPI has it only as source. It is pure Python.
_WITHOUT_WHEEL = "pymeeus"
_FORMAT = "Wheel-Version: 1.0\nGenerator: etmap\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_wheel() -> bytes:
    """The wheel. The same code gives the same bytes, by which the plugin knows its environment."""
    files = {
        f"etmap/{path.relative_to(_PACKAGE).as_posix()}": path.read_bytes()
        for path in _PACKAGE.rglob("[!.]*")
        if path.is_file() and path.suffix != ".pyc"
    }
    example = next(folder for folder in EXAMPLE_FOLDERS if folder.is_dir())
    for name in FILES:
        files[f"etmap/data/example/{name}"] = (example / name).read_bytes()
    installed = distribution("etmap")
    for name in ("entry_points.txt", "licenses/LICENSE", "licenses/NOTICE.md"):
        if text := installed.read_text(name):
            files[f"{_INFO}/{name}"] = text.encode()
    files[f"{_INFO}/METADATA"] = _up_to_date(installed.read_text("METADATA") or "").encode()
    files[f"{_INFO}/WHEEL"] = _FORMAT.encode()
    files[f"{_INFO}/RECORD"] = _record(files, _INFO)
    return zipped(files)


def unpublished_wheels() -> dict[str, bytes]:
    """By file name, a wheel of the installed dependency that no index has as a wheel."""
    wheels = {}
    for installed in distributions(name=_WITHOUT_WHEEL):
        stem = f"{_WITHOUT_WHEEL}-{installed.version}"
        info, files = f"{stem}.dist-info", {}
        for path in installed.files or []:
            if path.parts[0] == _WITHOUT_WHEEL and path.suffix == ".py":
                files[path.as_posix()] = path.read_binary()
            elif path.name.startswith(("LICENSE", "COPYING")):
                files[f"{info}/{path.name}"] = path.read_binary()
        metadata = installed.read_text("METADATA") or installed.read_text("PKG-INFO") or ""
        files[f"{info}/METADATA"] = metadata.encode()
        files[f"{info}/WHEEL"] = _FORMAT.encode()
        files[f"{info}/RECORD"] = _record(files, info)
        wheels[f"{stem}-py3-none-any.whl"] = zipped(files)
    return wheels


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip of the files, in order of name and with a fixed date."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16  # a file that everyone may read
            archive.writestr(member, files[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _up_to_date(metadata: str) -> str:
    """An editable install keeps the version and the requirements of the day it was installed."""
    checkout = _PACKAGE.parent / "pyproject.toml"
    if not checkout.is_file():
        return metadata
    project = tomllib.loads(checkout.read_text("utf-8")).get("project", {})
    if project.get("name") != "etmap":
        return metadata
    head, _, description = metadata.partition("\n\n")
    outdated = re.compile(r"Version: |Requires-Dist: (?!.*extra ==)")
    lines = [line for line in head.splitlines() if not outdated.match(line)]
    lines.append(f"Version: {__version__}")
    lines += [f"Requires-Dist: {requirement}" for requirement in project["dependencies"]]
    return "\n".join([*lines, "", description])


def _record(files: Mapping[str, bytes], info: str) -> bytes:
    """The wheel's list of its files, each with its hash and size."""
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name in sorted(files):
        digest = base64.urlsafe_b64encode(hashlib.sha256(files[name]).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={digest.decode()}", len(files[name])])
    rows.writerow([f"{info}/RECORD", "", ""])
    return text.getvalue().encode()
