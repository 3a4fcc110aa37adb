"""SSH keys as text: hosts' public keys, and users' private keys."""

import base64
import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

KEY_CLASSES = {"ssh-ed25519": paramiko.Ed25519Key, "ssh-rsa": paramiko.RSAKey}
ED25519, ECDSA, RSA = "ssh-ed25519", "ecdsa-sha2-nistp256", "ssh-rsa"
RSA_BITS = range(1024, 8193)  # A smaller one cannot sign, and a larger one takes seconds for each login.
GENERATORS: dict[str, Callable[[], serialization.SSHPrivateKeyTypes]] = {
    ED25519: ed25519.Ed25519PrivateKey.generate,
    ECDSA: lambda: ec.generate_private_key(ec.SECP256R1()),
    RSA: lambda: rsa.generate_private_key(65537, 3072),
}


@dataclass(frozen=True)
class Key:
    private: str = field(repr=False)
    certificate: str = ""

    def for_paramiko(self) -> paramiko.PKey:
        key = load_private_key(self.private)
        if self.certificate:
            key.load_certificate(paramiko.Message(base64.b64decode(self.certificate.split()[1])))
        return key


def parse_public_key(line: str) -> str:
    """`type base64`, from a line of a .pub file, of known_hosts or of ssh-keyscan. Raises ValueError."""
    words = line.split()
    for position, word in enumerate(words[:-1]):
        if word.startswith(("ssh-", "ecdsa-")) and words[position + 1].startswith("AAAA"):
            key = f"{word} {words[position + 1]}"
            try:
                serialization.load_ssh_public_key(key.encode())
            except UnsupportedAlgorithm as error:
                raise ValueError(line) from error
            return key
    raise ValueError(line)


def fingerprint(public_key: str) -> str:
    """As `ssh-keygen -l` prints it."""
    digest = hashlib.sha256(base64.b64decode(public_key.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def new_private_key(key_type: str = ED25519) -> str:
    return _as_text(GENERATORS[key_type]())


def is_locked(key_file: bytes) -> bool:
    """Raises ValueError."""
    try:
        _read_key_file(key_file, None)
    except TypeError:  # How `cryptography` asks for a passphrase.
        return True
    return False


def unlock_private_key(data: bytes, passphrase: str = "") -> str:
    """A key file, as ssh-keygen writes it, without its passphrase. Raises ValueError."""
    try:
        key = _read_key_file(data, passphrase.encode() if is_locked(data) else None)
        if isinstance(key, rsa.RSAPrivateKey) and key.key_size not in RSA_BITS:
            raise ValueError(f"An RSA key of {key.key_size} bits.")
        text = _as_text(key)
        load_private_key(text)
    except (TypeError, paramiko.SSHException) as error:
        raise ValueError(str(error)) from error
    return text


def public_key_of(private_key: str) -> str:
    public = serialization.load_ssh_private_key(private_key.encode(), None).public_key()
    return public.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()


def load_private_key(private_key: str) -> paramiko.PKey:
    key_class: type[paramiko.PKey] = KEY_CLASSES.get(public_key_of(private_key).split()[0], paramiko.ECDSAKey)
    return key_class.from_private_key(io.StringIO(private_key))


def _read_key_file(data: bytes, passphrase: bytes | None) -> Any:
    load = serialization.load_ssh_private_key if b"OPENSSH PRIVATE" in data else serialization.load_pem_private_key
    try:
        return load(data, passphrase)
    except UnsupportedAlgorithm as error:
        raise ValueError(str(error)) from error


def _as_text(key: serialization.SSHPrivateKeyTypes) -> str:
    form = serialization.PrivateFormat.OpenSSH
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
