"""Writes a zip front to back, uncompressed. `zipfile` needs twice the time and four times the memory for an entry."""

import struct
import time
import zlib
from collections.abc import Iterable, Iterator

LOCAL, DESCRIPTOR, DESCRIPTOR_64 = struct.Struct("<I5H3I2H"), struct.Struct("<4I"), struct.Struct("<2I2Q")
CENTRAL = struct.Struct("<I6H3I5H2I")
FLAGS = 0x0808  # Names are UTF-8, and the checksum follows the data.
UNIX, VERSION, VERSION_64 = 3 << 8, 20, 45
MAX_32, MAX_16 = 2**32 - 1, 2**16 - 1  # In a field, these say that the true value is in the zip64 record.
TIMES = (315_619_200, 2**31 - 1)  # From 1980, and as far as the Unix time field goes.
CHUNK = 2**18


class ZipStream:
    def __init__(self) -> None:
        self._pending, self._directory = bytearray(), bytearray()
        self._sent = self._count = 0

    def add(self, name: bytes, mode: int, modified: int, size: int, content: Iterable[memoryview]) -> Iterator[bytes]:
        """`mode` includes the file's type. Yields whenever enough has gathered to be worth sending."""
        offset, is_large = self._sent + len(self._pending), size >= MAX_32
        modified = min(max(modified, TIMES[0]), TIMES[1])
        year, month, day, hour, minute, second = time.gmtime(modified)[:6]
        when = (hour << 11 | minute << 5 | second // 2, year - 1980 << 9 | month << 5 | day)
        unix_time = struct.pack("<2HBI", 0x5455, 5, 1, modified)
        extra = unix_time + (_zip64(0, 0) if is_large else b"")
        version, unknown = (VERSION_64, MAX_32) if is_large else (VERSION, 0)
        self._pending += LOCAL.pack(0x04034B50, version, FLAGS, 0, *when, 0, unknown, unknown, len(name), len(extra))
        self._pending += name + extra
        checksum = 0
        for part in content:
            checksum = zlib.crc32(part, checksum)
            self._pending += part
            if len(self._pending) >= CHUNK:
                yield self._flush()
        self._pending += (DESCRIPTOR_64 if is_large else DESCRIPTOR).pack(0x08074B50, checksum, size, size)

        extra = unix_time
        if is_large or offset >= MAX_32:
            version, extra, size, offset = VERSION_64, extra + _zip64(size, size, offset), MAX_32, MAX_32
        head = (0x02014B50, UNIX | VERSION_64, version, FLAGS, 0, *when, checksum, size, size)
        self._directory += CENTRAL.pack(*head, len(name), len(extra), 0, 0, 0, mode << 16, offset) + name + extra
        self._count += 1
        if len(self._pending) >= CHUNK:
            yield self._flush()

    def finish(self) -> Iterator[bytes]:
        start, size, count = self._sent + len(self._pending), len(self._directory), self._count
        for position in range(0, size, CHUNK):
            self._pending += self._directory[position : position + CHUNK]
            if len(self._pending) >= CHUNK:
                yield self._flush()
        if count >= MAX_16 or start + size >= MAX_32:
            self._pending += struct.pack(
                "<IQ2H2I4Q", 0x06064B50, 44, VERSION_64, VERSION_64, 0, 0, count, count, size, start
            )
            self._pending += struct.pack("<2IQI", 0x07064B50, 0, start + size, 1)
            start, size, count = MAX_32, MAX_32, MAX_16
        self._pending += struct.pack("<I4H2IH", 0x06054B50, 0, 0, count, count, size, start, 0)
        yield self._flush()

    def _flush(self) -> bytes:
        chunk = bytes(self._pending)
        self._pending.clear()
        self._sent += len(chunk)
        return chunk


def _zip64(*values: int) -> bytes:
    return struct.pack(f"<2H{len(values)}Q", 1, 8 * len(values), *values)
