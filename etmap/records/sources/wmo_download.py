"""Fetch WMO's normals once, verify them and keep them. Nothing else in etmap uses the network."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from etmap.errors import DownloadError
from etmap.messages import file_label, option

ADDRESS = (
    "https://raw.githubusercontent.com/wmo-im/WMO-climatological-normals-CLINO/"
    "59660ef6e3d8d6ff8aa1b7afd88fc3a53fbf3fc5/data/data-composite-primary-parameters/"
)
SHA256 = {
    "wmo_normals_9120_TMAX.csv": "af7eea89323641772203e53824b8be20dc70785f13eb00a27140dbdd69c44574",
    "wmo_normals_9120_TMIN.csv": "29c86730585e740883efc1cd37a363263951bf0415cfda404bbba6c99ab35012",
    "wmo_normals_9120_MNVP.csv": "a06b3f539fddad16800f01fa1f04dbc4feae6e7c66cb4b23503a38f0ec2a68d0",
    "wmo_normals_9120_TSUN.csv": "a7c66c5cea7bd7de926ebafdeefb417b304f5be498680e62707cb48703bcb54f",
    "wmo_normals_9120_PRCP.csv": "1e66419ba52ba357813820aee53c3d46427ecbd04b32de94a0f2c7629e56106c",
}
RAIN_TABLE = "wmo_normals_9120_PRCP.csv"
ET0_TABLES = tuple(name for name in SHA256 if name != RAIN_TABLE)
TIMEOUT_SECONDS = 30


def fetch_wmo(source: str | None = None, names: Sequence[str] = ET0_TABLES) -> list[Path]:
    """WMO's tables, from `source`, `ETMAP_WMO_SOURCE` or WMO's own repository.

    Downloads are kept under `ETMAP_CACHE_DIR`, or else in the user's cache folder.
    """
    source = source or os.environ.get("ETMAP_WMO_SOURCE") or ADDRESS
    if source.lower().startswith(("http://", "https://")):
        return [_downloaded(source, name) for name in names]
    return [_verified(Path(source).expanduser() / name) for name in names]


def _verified(path: Path) -> Path:
    if not path.is_file():
        raise DownloadError(
            f"{file_label(path)}: no such file. {option('wmo_source')} needs {', '.join(SHA256)}."
        )
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256[path.name]:
        raise DownloadError(
            f"{file_label(path)}: differs from WMO's file (its SHA-256 does not match). "
            "Copy it again, or, to use a changed copy, name its folder in place of the word wmo."
        )
    return path


def _downloaded(address: str, name: str) -> Path:
    import pooch
    import requests

    cache = Path(os.environ.get("ETMAP_CACHE_DIR") or pooch.os_cache("etmap")) / "wmo"
    url = f"{address.rstrip('/')}/{name}"
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, SHA256[name], name, cache, downloader=downloader))
    except requests.HTTPError as error:
        cause = f"the server answered {error.response.status_code}"
    except requests.exceptions.ChunkedEncodingError:
        cause = "the connection was cut"
    except requests.RequestException:
        cause = "there is no network, or the server cannot be reached"
    except ValueError:
        cause = "what arrived is not WMO's file (its SHA-256 does not match), and was discarded"
    except OSError as error:
        raise DownloadError(
            f"etmap cannot keep the WMO normals in its cache folder ({error.strerror}). "
            "Set ETMAP_CACHE_DIR to a folder that you can write to."
        ) from error
    raise DownloadError(
        f"Could not download {url}: {cause}. Try again, or give a mirror or a folder that holds "
        f"the files with {option('wmo_source')}."
    )
