"""OpenPBS prints a byte over 127 as a caret, then that byte plus 64. It prints a real caret as it is.

So `^3` is either itself or Latin-1's ó. The bytes of UTF-8 give themselves away; for the rest, the disk decides.
"""

import re
from collections.abc import Collection

from clusters.transport.shell import command, decode

INDEX = "^array_index^"
# Of a long character's bytes, only the first can be printed as a character that a name may have.
CERTAIN = re.compile(rb"\^array_index\^|(\^[\x20-\x34](?=\^[\xc0-\xff])|\^[\x00-\x1f\xc0-\xff])")
ANY = re.compile(rb"\^array_index\^|(\^[\x00-\x3f\xc0-\xff])")
FOLDER = re.compile(rb"PBS_O_WORKDIR=((?:[^,\\]|\\.)*)")
# A filter for `qstat -f`: the folders with a caret that exist just as they are printed.
REAL_FOLDERS = " | ".join(
    (
        command("awk", r'{ printf "%s", (/^\t/ ? substr($0, 2) : "\n" $0) } END { print "" }'),
        command("sed", "-nE", r"s/.*PBS_O_WORKDIR=(([^,\\]|\\.)*).*/\1/; T; /\^/p"),
        r"""while IFS= read -r folder; do [[ ! -d ${folder//\\/} ]] || printf '%s\0' "$folder"; done""",
    )
)


def restore(job: bytes, real_folders: Collection[bytes]) -> bytes:
    """A job's record is taken for UTF-8, unless its folder's name cannot be."""
    folder = found[1] if (found := FOLDER.search(job)) else b""
    as_utf8 = _undo(CERTAIN, folder)
    if as_utf8 == folder:
        is_utf8 = folder in real_folders or _undo(ANY, folder) == folder
    else:
        is_utf8 = decode(as_utf8) == as_utf8.decode(errors="replace")
    return _undo(CERTAIN if is_utf8 else ANY, job)


def _undo(pattern: re.Pattern[bytes], text: bytes) -> bytes:
    return pattern.sub(lambda found: bytes([(found[1][1] - 64) % 256]) if found[1] else found[0], text)
