class TransportError(Exception):
    """`code` names the cause, and `detail` is what the other side or the system said, if anything."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.detail = detail


class Unreachable(TransportError):
    """There was no complete answer. A command that was sent may or may not have run."""


class HostKeyMismatch(TransportError):
    """The host showed a key that is not pinned. No credential was sent."""


class LoginRefused(TransportError):
    """The host did not accept the credential."""


class SessionRefused(Exception):
    """The server allows no further session on this connection for now. The connection itself is sound."""
