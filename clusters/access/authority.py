"""Short-lived certificates from a site's authority: a key file, or a command such as `step` or Vault's."""

import logging
import pwd
import re
import subprocess
import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from clusters.models import Cluster
from clusters.problems import ClusterProblem
from clusters.transport import certificates
from clusters.transport.certificates import Certificate
from clusters.transport.keys import ECDSA, ED25519, RSA, Key, new_private_key, public_key_of, unlock_private_key
from clusters.transport.login import Authenticator, Credential
from clusters.transport.shell import printable
from common.database import give_back

LIFETIME = timedelta(minutes=5)  # sshd looks at it only at login.
SECONDS_TO_SIGN = 20
MIN_UID = 1000
NOBODY = (65534, 2**32 - 2)
KEY_TYPES = (ECDSA, ED25519, RSA)  # The first suits nodes in FIPS mode too.
# No comma, which would make two principals, and no leading dash, which would make an option.
PLAIN_LOGIN = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,99}")
SYSTEM_LOGINS = re.compile(
    r"root|toor|admin|administrator|adm|bin|daemon|sys|sync|operator|nobody|nfsnobody|sshd|munge|slurm|slurmrestd|"
    r"sgeadmin|oar|pbsdata|pbsadmin|maui|moab|mysql|postgres|apache|www-data|nginx|ec2-user|cloud-user|centos|rocky|"
    r"almalinux|ubuntu|debian|ansible|_.*|systemd-.*",
    re.IGNORECASE,
)

logger = logging.getLogger(__name__)


def may_sign(cluster: Cluster, login: str, uid: int | None = None) -> bool:
    """Until the cluster has told the user id, the portal's own machine may know the name."""
    name = login.partition("@")[0]
    if not PLAIN_LOGIN.fullmatch(login) or SYSTEM_LOGINS.fullmatch(name):
        return False
    if uid is None:
        with suppress(KeyError):
            uid = pwd.getpwnam(name).pw_uid
    return uid is None or (uid >= cluster.certificate_authority.get("min_uid", MIN_UID) and uid not in NOBODY)


def authenticator(cluster: Cluster, login: str) -> Authenticator:
    """Raises ClusterProblem."""
    keys = (signed_key(cluster, login, key_type) for key_type in KEY_TYPES)
    return Authenticator(Credential(login, key=next(keys)), more_keys=keys)


def signed_key(cluster: Cluster, login: str, key_type: str = KEY_TYPES[0]) -> Key:
    """Raises ClusterProblem."""
    if not may_sign(cluster, login):
        raise ClusterProblem(cluster, "system_account")
    private_key, authority = new_private_key(key_type), cluster.certificate_authority
    public_key = public_key_of(private_key)
    try:
        if "key_file" in authority:
            permits = ["pty"] + ["port-forwarding"] * bool(cluster.jump_host)
            signer = unlock_private_key(Path(authority["key_file"]).read_bytes())
            return Key(private_key, certificates.sign(signer, public_key, login, LIFETIME, permits))
        certificate = Certificate.read(_run(authority["command"], login, public_key))
        if certificate.public_key != public_key or login not in certificate.principals:
            raise ValueError(f"The certificate is not for this key and for {login}.")
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        # What the command has said may hold an address or a token, so users do not see it.
        logger.warning("The certificate authority of %s failed: %s", cluster.name, error)
        raise ClusterProblem(cluster, "authority_failed") from error
    return Key(private_key, certificate.text)


def _run(command: list[str], login: str, public_key: str) -> bytes:
    """It may read the key from its file or its input, and write the certificate beside that file or to its output."""
    with tempfile.TemporaryDirectory() as folder:
        file, beside = Path(folder, "key.pub"), Path(folder, "key-cert.pub")
        file.write_text(f"{public_key}\n")
        words = [word.replace("{user}", login).replace("{public_key}", str(file)) for word in command]
        give_back()
        done = subprocess.run(words, input=file.read_bytes(), capture_output=True, timeout=SECONDS_TO_SIGN)
        if done.returncode:
            raise ValueError(f"{words[0]} ended with {done.returncode}: {printable(done.stderr).strip()[-500:]}")
        return beside.read_bytes() if beside.exists() else done.stdout
