"""OpenSSH's certificates for users, as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from clusters.transport.shell import printable

CLOCKS_MAY_DIFFER = timedelta(minutes=5)
LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Certificate:
    text: str
    public_key: str
    principals: list[str]
    expires_at: datetime | None

    @classmethod
    def read(cls, data: bytes) -> "Certificate":
        """From a file that ends in -cert.pub. Raises ValueError."""
        try:
            found = serialization.load_ssh_public_identity(data.decode("utf-8-sig").strip().encode())
        except UnsupportedAlgorithm as error:
            raise ValueError(str(error)) from error
        if not isinstance(found, serialization.SSHCertificate) or found.type != serialization.SSHCertificateType.USER:
            raise ValueError("It is not a user's certificate.")
        key = found.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
        expires_at = datetime.fromtimestamp(found.valid_before, UTC) if found.valid_before < LAST_SECOND else None
        return cls(found.public_bytes().decode(), key.decode(), [*map(printable, found.valid_principals)], expires_at)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)


def sign(authority: str, public_key: str, login: str, lifetime: timedelta, permits: Sequence[str]) -> str:
    """With the authority's private key. It is good for that one login, and sshd logs it as `hpcportal:<login>`."""
    now = datetime.now(UTC)
    builder = (
        serialization.SSHCertificateBuilder()
        .public_key(serialization.load_ssh_public_key(public_key.encode()))  # type: ignore[arg-type]
        .type(serialization.SSHCertificateType.USER)
        .key_id(f"hpcportal:{login}".encode())
        .valid_principals([login.encode()])
        .valid_after(int((now - CLOCKS_MAY_DIFFER).timestamp()))
        .valid_before(int((now + lifetime).timestamp()))
    )
    for permit in permits:
        builder = builder.add_extension(f"permit-{permit}".encode(), b"")
    return builder.sign(serialization.load_ssh_private_key(authority.encode(), None)).public_bytes().decode()  # type: ignore[arg-type]
