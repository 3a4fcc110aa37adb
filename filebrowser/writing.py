"""Write one file. It gets its name only once all of it is there."""

from collections.abc import Iterable

from clusters.transport.connection import Connection
from clusters.transport.paths import RemotePath
from clusters.transport.shell import assignments
from filebrowser.problems import cause_in, checked

WRITE = r"""
export LC_ALL=C
fail() { echo "$1" >&2; exit 1; }
if [[ -e $path || -L $path ]]; then
    ((overwrite)) || fail 'File exists'
    [[ -f $path ]] || fail 'Not a regular file'
    [[ -w $path ]] || fail 'Permission denied'
    IFS= read -rd '' path < <(readlink -fz -- "$path")
    umask 077  # The draft gets the old file's mode only at the end.
fi
draft=${path%/*}/.hpcportal-upload.$$.$RANDOM
trap 'rm -f -- "$draft"' EXIT
cat >"$draft" || exit
[[ $(stat -c %s -- "$draft") == "$size" ]] || fail 'Incomplete upload'
if ((overwrite)); then
    [[ ! -e $path ]] || chmod --reference="$path" -- "$draft"
    mv -fT -- "$draft" "$path"
else
    mv -nT -- "$draft" "$path"
    [[ ! -e $draft ]] || [[ ! -e $path ]] || fail 'File exists'
    [[ ! -e $draft ]]
fi
"""


def write_file(
    connection: Connection, path: RemotePath, chunks: Iterable[bytes], size: int, *, overwrite: bool
) -> None:
    script = assignments(path=path, size=size, overwrite=int(overwrite)) + WRITE
    reply = connection.send(script, chunks, timeout=120)
    checked(reply, path.parent if cause_in(reply.error) == "not_found" else path)
