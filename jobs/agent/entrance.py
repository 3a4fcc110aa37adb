"""The agent's own port, and the TLS key that is made for it on the node."""

import os
import shutil
import socket
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Tuple

from jobs.agent.faults import Fault


def new_identity(folder: Path) -> Tuple[ssl.SSLContext, str]:
    key, certificate, options = (str(folder / name) for name in ("key", "certificate", "options"))
    Path(options).write_text("[req]\ndistinguished_name=name\n[name]\n")  # The node's own may be missing or odd.
    command = [shutil.which("openssl", path=os.defpath + ":/usr/bin") or "openssl", "req", "-config", options]
    command += ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=agent", "-keyout", key, "-out", certificate]
    try:
        subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Fault("no_openssl", getattr(error, "output", error)) from error
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    Path(key).unlink()
    return context, Path(certificate).read_text()


def new_listener(is_on_login_node: bool) -> socket.socket:
    try:
        if not is_on_login_node:
            with suppress(OSError):  # The node may have no IPv6.
                sock = socket.socket(socket.AF_INET6)
                sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
                sock.bind(("::", 0))
                return sock
        sock = socket.socket()
        sock.bind(("127.0.0.1" if is_on_login_node else "", 0))
    except OSError as error:
        raise Fault("no_port", error) from error
    return sock
