"""The TCP ports on which one user's programs listen, from Linux's tables in /proc/net."""

import ipaddress
import re
import socket
import struct
from contextlib import suppress
from pathlib import Path
from typing import Dict

LISTENER = re.compile(r"^ *\d+: ([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4}) \S+ 0A(?: \S+){3} +(\d+) ", re.MULTILINE)


def ports_of(user: int, tables: str) -> Dict[int, str]:
    """With the address at which each is reached. One that another user has too, on any address, is left out."""
    own, foreign = {}, set()
    for words, port, owner in LISTENER.findall(tables):
        packed = b"".join(struct.pack("=I", int(word, 16)) for word in re.findall(".{8}", words))
        address = ipaddress.ip_address(packed)
        if int(owner) != user:
            foreign.add(int(port, 16))
        else:
            loopback = "127.0.0.1" if address.version == 4 else "::1"
            own[int(port, 16)] = loopback if address.is_unspecified else str(address)
    return {port: own[port] for port in sorted(own) if port not in foreign}


def address_of(user: int, port: int) -> str:
    """On this machine. Empty unless it is that user's."""
    tables = ""
    for name in ("tcp", "tcp6"):
        with suppress(FileNotFoundError):
            tables += Path("/proc/net", name).read_text()
    return ports_of(user, tables).get(port, "")


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET
