"""The length of a classic NetCDF file, by its header.

The NetCDF library refuses an HDF5 file that is cut short, but reads the lost end of a classic one
as zeros. The layout is that of Unidata's "NetCDF Classic Format Specification".
"""

import math
import os
from pathlib import Path
from typing import BinaryIO

# Of one value, by the number of its type.
_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}


def is_cut_short(path: Path) -> bool:
    """Whether a file is classic NetCDF, and ends before the last value that its header promises."""
    with path.open("rb") as file:
        magic = file.read(4)
        if magic not in (b"CDF\x01", b"CDF\x02", b"CDF\x05"):
            return False
        try:
            return _Header(file, version=magic[3]).end_of_values() > path.stat().st_size
        except (EOFError, LookupError):
            return True


class _Header:
    def __init__(self, file: BinaryIO, *, version: int) -> None:
        self._file = file
        self._count_bytes = 8 if version == 5 else 4
        self._offset_bytes = 4 if version == 1 else 8

    def end_of_values(self) -> int:
        records = self._count()
        lengths = []  # of the dimensions; that of the records has 0
        for _ in self._list():
            self._skip(self._count())
            lengths.append(self._count())
        self._skip_attributes()
        ends, record_ends, record_sizes = [0], [], []
        for _ in self._list():
            self._skip(self._count())
            shape = [lengths[self._count()] for _ in range(self._count())]
            self._skip_attributes()
            size = _BYTES[self._number(4)] * math.prod(filter(None, shape))
            self._count()  # the size again, which overflows in large files
            end = self._number(self._offset_bytes) + size
            if 0 in shape:
                record_ends.append(end)
                record_sizes.append(size)
            else:
                ends.append(end)
        if len(record_sizes) > 1:  # a lone variable's records are not padded
            record_sizes = [_padded(size) for size in record_sizes]
        if records:
            ends += [end + (records - 1) * sum(record_sizes) for end in record_ends]
        return max(ends)

    def _skip_attributes(self) -> None:
        for _ in self._list():
            self._skip(self._count())
            self._skip(_BYTES[self._number(4)] * self._count())

    def _list(self) -> range:
        self._number(4)  # its tag
        return range(self._count())

    def _count(self) -> int:
        return self._number(self._count_bytes)

    def _number(self, size: int) -> int:
        content = self._file.read(size)
        if len(content) < size:
            raise EOFError
        return int.from_bytes(content, "big")

    def _skip(self, size: int) -> None:
        self._file.seek(_padded(size), os.SEEK_CUR)


def _padded(size: int) -> int:
    return math.ceil(size / 4) * 4
