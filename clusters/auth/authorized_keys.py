"""The portal's one line in a user's authorized_keys. Other lines stay as they are, even when the disk is full."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from clusters.access import addresses
from clusters.models import Cluster, Registration
from clusters.transport.connection import Connection
from clusters.transport.shell import Reply, assignments, quote

# Writes a whole new file beside the old one, and renames it only if every byte was written.
REPLACE_LINE = """
umask 077
[[ -n $line || -e ~/.ssh/authorized_keys ]] || exit 0
[[ -n $line ]] && grep -aqsxF -e "$line" ~/.ssh/authorized_keys && exit 0
mkdir -p ~/.ssh && exec 9<~/.ssh && file=$(readlink -f ~/.ssh/authorized_keys) || exit
flock -w 10 9 2>/dev/null
[[ -e $file ]] || : >"$file" || exit
draft=$(mktemp "$file.XXXXXX") || exit
trap 'rm -f "$draft"' EXIT
LC_ALL=C grep -avF -e "$key" "$file" >"$draft"
(($? < 2)) || exit 1
[[ -z $line ]] || printf '%s\\n' "$line" >>"$draft" || exit
chmod --reference="$file" "$draft" && mv -f "$draft" "$file"
"""


def line_for(public_key: str, cluster: Cluster, expires_at: datetime | None = None, sources: Sequence[str] = ()) -> str:
    options = ["restrict", "pty"] if cluster.allows_terminals else ["restrict"]
    if sources:
        options.append(f'from="{",".join(sources)}"')
    if cluster.jump_host:
        options += ["port-forwarding", f'permitopen="{cluster.host}:{cluster.port}"']
    if expires_at:  # sshd reads this in its own time zone, so leave it a day's slack.
        options.append(f'expiry-time="{expires_at + timedelta(days=2):%Y%m%d}"')
    return f"{','.join(options)} {public_key} hpcportal"


def has(connection: Connection, public_key: str) -> bool:
    return connection.run(f"grep -aqsF -e {quote(public_key.split()[1])} ~/.ssh/authorized_keys").ok


def shown_line(registration: Registration) -> str:
    """For its user to install."""
    return line_for(registration.public_key, registration.cluster, sources=addresses.to_show(registration))


def has_as_shown(connection: Connection, registration: Registration) -> bool:
    """Whether the user has added the very line that the Clusters page gave them, with no options of their own."""
    unbound = line_for(registration.public_key, registration.cluster)  # As earlier releases showed it.
    lines = [line.replace("restrict,pty", "restrict", 1) for line in (shown_line(registration), unbound)]
    lines += [line.replace("restrict", "restrict,pty", 1) for line in lines]
    return connection.run(f"grep -aqsxF {' '.join(f'-e {quote(line)}' for line in lines)} ~/.ssh/authorized_keys").ok


def install(connection: Connection, public_key: str, line: str) -> Reply:
    return connection.run(assignments(key=public_key.split()[1], line=line) + REPLACE_LINE)


def remove(connection: Connection, public_key: str) -> Reply:
    return install(connection, public_key, "")
