"""Bytes to text."""

import io
from dataclasses import dataclass

from etmap.errors import SettingsError
from etmap.records import limits
from etmap.records.files import InputFile, NoRecordsError

# A table of numbers holds too few letters to tell one 8-bit code page from another.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@dataclass(frozen=True)
class Text:
    """A file's text, decoded as it is read so that a large one is not held twice."""

    data: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """A stream from the start, with every kind of line ending as a newline."""
        return io.TextIOWrapper(io.BytesIO(self.data), encoding=self.encoding, errors="replace")


def read_text(file: InputFile, encoding: str | None = None) -> Text:
    """A text file in the given encoding, or else the one that chardet finds."""
    data = file.read_bytes()
    limits.check_rows(file.name, data.count(b"\n") - 1)
    encoding = encoding or _encoding_of(data)
    if encoding is None:
        raise NoRecordsError(f"{file.name}: is not a table that etmap reads. Save it as CSV.")
    try:
        Text(b"", encoding).open()
    except LookupError:
        raise SettingsError(f"--encoding: {encoding!r} is unknown. Try cp1251 or utf-8.") from None
    return Text(data, encoding)


def decode(data: bytes) -> str:
    """The whole of a small text."""
    return Text(data, _encoding_of(data) or "utf-8").open().read()


def _encoding_of(data: bytes) -> str | None:
    import chardet

    return chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
