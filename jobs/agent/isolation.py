"""A network of its own for a program that listens on a TCP port, which every user of the node could otherwise reach."""

import array
import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def isolate(door: socket.socket) -> None:
    """Moves this process there, and leaves a child that hands sockets out through `door`. Raises OSError."""
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWUSER | CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        Path("/proc/self", name).write_text(text)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    if not os.fork():
        try:
            while door.recv(1):
                with socket.socket() as new:
                    rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [new.fileno()]))
                    door.sendmsg([b"."], [rights])
        finally:
            os._exit(0)


def socket_behind(door: socket.socket) -> socket.socket:
    """A socket stays in the network that it was made in. Raises OSError."""
    door.sendall(b".")
    rights = door.recvmsg(1, socket.CMSG_LEN(4))[1]
    if not rights:
        raise ConnectionResetError
    return socket.socket(socket.AF_INET, socket.SOCK_STREAM, 0, array.array("i", rights[0][2])[0])
