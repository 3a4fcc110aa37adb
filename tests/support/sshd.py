"""A stand-in for the SSH servers that the lab lacks: paramiko on loopback, with a real bash behind it.

It is not OpenSSH. It changes no user (`id` is a shell function that names the login), and it ignores the options of a
line in authorized_keys. What the lab can show is tested on the lab.
"""

import os
import socket
import subprocess
import threading
from contextlib import suppress

import paramiko
from paramiko.common import AUTH_FAILED, AUTH_SUCCESSFUL, OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED, OPEN_SUCCEEDED

from clusters.transport.keys import load_private_key, new_private_key, public_key_of

LOGIN, PASSWORD, CODE = "carol", "carol's pässword ", "123456"
ASK_PASSWORD, ASK_CODE = ("Password: ", PASSWORD), ("Verification code: ", CODE)
ID = r"""() { case $1 in -un) echo "$USER" ;; -u) echo "$STAND_IN_UID" ;; *) printf '%s\0' "$USER" physics ;; esac; }"""


class StandIn:
    """Its attributes can be changed between logins. `received` lists each credential that it was sent."""

    def __init__(self, home, address=("127.0.0.1", 0)):
        home.mkdir()
        self.home, self.authorized_keys = home, home / ".ssh/authorized_keys"
        self.methods, self.password, self.uid = "publickey,password", PASSWORD, 1000
        self.passwords, self.reports = {}, {}  # By login: its own password, and what its `id -un` says.
        self.dialogue = []  # Prompts with their right answers, for keyboard-interactive.
        self.reads_authorized_keys, self.key_service = True, []
        self.is_too_old, self.forwards_to, self.sees_address = False, None, "127.0.0.1"
        self.approved = threading.Event()  # A right password is accepted only while this is set, as after a push.
        self.approved.set()
        self.received, self._transports = [], []
        self._private_key = new_private_key()
        self.host_key = public_key_of(self._private_key)
        self._listener = socket.create_server(address)
        self.port = self._listener.getsockname()[1]
        _in_thread(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        self.approved.set()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for transport in self._transports:
            transport.close()

    def asks(self, *dialogue):
        self.methods, self.dialogue = "publickey,keyboard-interactive", dialogue

    def key_lines(self):
        return self.authorized_keys.read_text().splitlines() if self.authorized_keys.exists() else []

    def _accept(self):
        with suppress(OSError):
            while True:
                _in_thread(self._serve, self._listener.accept()[0])

    def _serve(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        transport, visit, channels = paramiko.Transport(client), _Visit(self), []
        self._transports.append(transport)
        transport.local_version = "SSH-2.0-OpenSSH_9.2 stand-in"
        transport.add_server_key(load_private_key(self._private_key))
        if self.is_too_old:
            transport._preferred_kex = ("diffie-hellman-group1-sha1",)
        transport.start_server(threading.Event(), visit)
        while transport.is_active():
            if channel := transport.accept(1):
                channels.append(channel)  # paramiko closes one that nobody holds.
                if channel.get_id() in visit.tunnels:
                    target = socket.create_connection(("127.0.0.1", self.forwards_to.port))
                    _in_thread(_copy, channel.recv, target.sendall, lambda end=target: end.shutdown(socket.SHUT_WR))
                    _in_thread(_copy, target.recv, channel.sendall, target.close)


class _Visit(paramiko.ServerInterface):
    def __init__(self, server):
        self.server, self.tunnels, self.left = server, set(), []

    def get_allowed_auths(self, username):
        self.login = username
        return self.server.methods

    def check_auth_password(self, username, password):
        self.server.received.append(password)
        self.server.approved.wait()
        return AUTH_SUCCESSFUL if password == self.server.passwords.get(username, self.server.password) else AUTH_FAILED

    def check_auth_publickey(self, username, key):
        self.server.received.append("a key")
        lines = self.server.key_service + (self.server.key_lines() if self.server.reads_authorized_keys else [])
        return AUTH_SUCCESSFUL if any(key.get_base64() in line for line in lines) else AUTH_FAILED

    def check_auth_interactive(self, username, submethods):
        self.left = list(self.server.dialogue)
        return self._next_prompt()

    def check_auth_interactive_response(self, responses):
        self.server.received += responses
        return self._next_prompt() if responses == [self.left.pop(0)[1]] else AUTH_FAILED

    def _next_prompt(self):
        return paramiko.InteractiveQuery("", "", (self.left[0][0], False)) if self.left else AUTH_SUCCESSFUL

    def check_channel_request(self, kind, chanid):
        return OPEN_SUCCEEDED

    def check_channel_direct_tcpip_request(self, chanid, origin, destination):
        if not self.server.forwards_to or destination != ("127.0.0.1", self.server.forwards_to.port):
            return OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED
        self.tunnels.add(chanid)
        return OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel, command):
        home, pipe = self.server.home, subprocess.PIPE
        name = self.server.reports.get(self.login, self.login.lower())
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "USER": name}
        environment |= {"STAND_IN_UID": str(self.server.uid), "BASH_FUNC_id%%": ID}
        environment["SSH_CONNECTION"] = f"{self.server.sees_address} 50000 127.0.0.1 {self.server.port}"
        bash = subprocess.Popen(command.split(), stdin=pipe, stdout=pipe, stderr=pipe, cwd=home, env=environment)
        _in_thread(_relay, bash, channel)
        return True


def _relay(bash, channel):
    def feed(data):
        bash.stdin.write(data)
        bash.stdin.flush()

    _in_thread(_copy, channel.recv, feed, bash.stdin.close)
    errors = _in_thread(_copy, bash.stderr.read1, channel.sendall_stderr, bash.stderr.close)
    _copy(bash.stdout.read1, channel.sendall, bash.stdout.close)
    errors.join()
    bash.wait()
    with suppress(OSError, EOFError):
        channel.close()


def _copy(read, write, finish):
    with suppress(OSError, EOFError):
        while data := read(2**15):
            write(data)
    with suppress(OSError):
        finish()


def _in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
