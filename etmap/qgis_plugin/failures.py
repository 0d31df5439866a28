"""Why the setup failed, and what the user can do about it."""

from __future__ import annotations

import re

OTHER_WAY = (
    "Or install etmap as its README says, and give its path under "
    "Settings > Options > Processing > Providers > etmap."
)
PROXY_SETTING = "Settings > Options > Network"
_AGAIN = "Then run “Set up etmap” again. It goes on from the packages that it already has."
# What pip or the system says, and the advice. The first that fits is given.
_CAUSES = (
    (
        r"Errno (28|122)\b|WinError 112\b|No space left|quota exceeded",
        "The disk is full. Make room on the disk that holds the QGIS profile.",
    ),
    (
        r"ProxyError|Tunnel connection failed|\b407 Client Error|HTTP error 407",
        "The proxy refused the download, or does not answer. Check its address, user and password "
        f"under {PROXY_SETTING}, or ask your administrator to allow pypi.org and "
        "files.pythonhosted.org.",
    ),
    (
        r"CERTIFICATE_VERIFY_FAILED",
        "The package server's certificate is not trusted. Check the computer's date. If your "
        "network inspects downloads, ask your administrator for its certificate file, and name "
        "that in the variable PIP_CERT under Settings > Options > System > Environment.",
    ),
    (
        r"\b40[13] Client Error|HTTP error 40[13]",
        f"The package server or a proxy refused the download. Check the proxy under {PROXY_SETTING}"
        ", or ask your administrator to allow pypi.org and files.pythonhosted.org.",
    ),
    (
        r"Connection\w*Error|connection error|Connection broken|timed out|IncompleteRead"
        r"|incomplete-download|too many 5\d\d|Server Error|DO NOT MATCH THE HASHES"
        r"|Wheel .* invalid",
        "The packages cannot be downloaded: there is no network, or the connection broke. Connect "
        f"to the internet. If your network has a proxy, enter it under {PROXY_SETTING}.",
    ),
    (
        r"Long Path|WinError 206\b",
        "The path of the QGIS profile is too long for Windows. Use a profile with a shorter name, "
        "or have long paths enabled.",
    ),
    (
        r"Errno (13|30)\b|WinError (5|32)\b",
        "A file in the QGIS profile cannot be written. Close other QGIS windows, and check that "
        "you may write to the profile's folder.",
    ),
)


class SetupError(Exception):
    """The environment was not made. The message says what to do."""


def explained(output: str) -> SetupError:
    """The error for what a failed step has printed."""
    for pattern, advice in _CAUSES:
        if re.search(pattern, output):
            return SetupError(f"{advice} {_AGAIN}")
    if missing := re.search(r"No matching distribution found for (\S+)", output):
        return SetupError(
            f"The package server has no wheel of {missing[1]} for this computer and for QGIS's "
            f"Python. Try the current long-term release of QGIS, 64-bit. {OTHER_WAY}"
        )
    last_lines = "\n".join(output.splitlines()[-8:])
    return SetupError(f"The setup failed:\n{last_lines}\nRun “Set up etmap” again. {OTHER_WAY}")
