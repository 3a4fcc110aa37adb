"""Runs on a cluster, in any Python 3: extracts a zip that was made on Windows, whose accents unzip 6.0 garbles."""

import os
import struct
import sys
import time
import zipfile
import zlib

NAME_IS_UTF_8 = 0x800
UNICODE_PATH_FIELD = 0x7075


def name_of(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & NAME_IS_UTF_8:
        return entry.filename
    stored, fields = entry.orig_filename.encode("cp437"), entry.extra
    while len(fields) >= 4:  # Python reads this field itself only from 3.12.
        kind, size = struct.unpack_from("<HH", fields)
        field, fields = fields[4 : 4 + size], fields[4 + size :]
        if kind == UNICODE_PATH_FIELD and size > 5 and field[:5] == struct.pack("<BL", 1, zlib.crc32(stored)):
            return field[5:].decode()
    return stored.decode("cp850")  # Western Europe's and Latin America's, as unzip assumes too.


def extract(path: str, folder: str) -> None:
    archive = zipfile.ZipFile(path)
    for entry in archive.infolist():
        entry.filename = name_of(entry).replace("\\", "/")
        modified = time.mktime((*entry.date_time, 0, 0, -1))
        os.utime(archive.extract(entry, folder), (modified, modified))


if __name__ == "__main__":
    try:
        extract(*sys.argv[1:])
    except OSError as error:
        sys.exit(error.strerror or str(error))
    except NotImplementedError:
        sys.exit("Unknown compression")
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        sys.exit("Not an archive")
