"""Runs on a cluster, in Python 3.4 or later. unzip 6.0 would garble the accents of a zip from Windows.

Given a zip, prints its number of entries and of bytes. Given an empty folder too, extracts it there.
"""

import os
import stat
import struct
import sys
import time
import zipfile
import zlib

ENCRYPTED, NAME_IS_UTF_8 = 0x1, 0x800
UNIX_TIME_FIELD, UNICODE_PATH_FIELD = 0x5455, 0x7075
WINDOWS = (0, 6, 10, 11, 14)  # FAT, HPFS, NTFS under both of its numbers, and VFAT.
PATH_MAX = 4096


def extra_field(entry: zipfile.ZipInfo, wanted: int) -> bytes:
    fields = entry.extra
    while len(fields) >= 4:
        kind, size = struct.unpack_from("<HH", fields)
        if kind == wanted:
            return fields[4 : 4 + size]
        fields = fields[4 + size :]
    return b""


def name_of(entry: zipfile.ZipInfo) -> str:
    is_utf8, is_from_windows = entry.flag_bits & NAME_IS_UTF_8, entry.create_system in WINDOWS
    name = entry.orig_filename.encode("utf-8" if is_utf8 else "cp437")
    field = extra_field(entry, UNICODE_PATH_FIELD)  # Python reads it itself only from 3.12.
    if field[5:] and field[:5] == struct.pack("<BL", 1, zlib.crc32(name)):
        name = field[5:]
    elif is_from_windows and not is_utf8:
        name = name.decode("cp850").encode()  # Western Europe's and Latin America's, as unzip assumes too.
    return os.fsdecode(name.replace(b"\\", b"/") if is_from_windows else name)


def time_of(entry: zipfile.ZipInfo) -> float:
    field = extra_field(entry, UNIX_TIME_FIELD)
    if len(field) >= 5 and field[0] & 1:
        return int.from_bytes(field[1:5], "little", signed=True)
    return time.mktime(entry.date_time + (0, 0, -1))


def extract(archive: zipfile.ZipFile, folder: str) -> None:
    made = {}
    for entry in archive.infolist():
        entry.filename = name_of(entry)
        made[archive.extract(entry, folder)] = entry  # It drops `..`, and writes a link as a file.
    made.pop(folder, None)
    # From the inside out, since a folder's mode may shut its content in. So far no folder on a path is a link.
    for path, entry in sorted(made.items(), reverse=True):
        mode = 0 if entry.create_system in WINDOWS else entry.external_attr >> 16
        if stat.S_ISLNK(mode):
            os.remove(path)
            os.symlink(archive.open(entry).read(PATH_MAX), path)
        elif mode and not os.path.islink(path):  # On a disk that ignores case, two entries can be one file.
            os.chmod(path, mode & 0o777)
        os.utime(path, (time_of(entry),) * 2, follow_symlinks=False)


def main(path: str, folder: str = "") -> None:
    archive = zipfile.ZipFile(path)
    if any(entry.flag_bits & ENCRYPTED for entry in archive.infolist()):
        sys.exit("Needs a password")
    if folder:
        extract(archive, os.path.normpath(folder))
    else:
        print(len(archive.infolist()), sum(entry.file_size for entry in archive.infolist()))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(error.strerror or "Not an archive")
    except RuntimeError:  # Deflate64, or a method that this Python was built without.
        sys.exit("Unknown compression")
    except Exception:  # Each decompressor has an error of its own.
        sys.exit("Not an archive")
