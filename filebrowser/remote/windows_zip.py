"""Runs on a cluster, in any Python 3: extracts a zip that was made on Windows, whose accents unzip 6.0 garbles."""

import os
import sys
import time
import zipfile

NAME_IS_UTF_8 = 0x800

if __name__ == "__main__":
    archive = zipfile.ZipFile(sys.argv[1])
    for entry in archive.infolist():
        if not entry.flag_bits & NAME_IS_UTF_8:  # Western Europe's and Latin America's, as unzip assumes too.
            entry.filename = entry.filename.encode("cp437").decode("cp850")
        entry.filename = entry.filename.replace("\\", "/")
        modified = time.mktime((*entry.date_time, 0, 0, -1))
        os.utime(archive.extract(entry, sys.argv[2]), (modified, modified))
