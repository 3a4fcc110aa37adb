"""The lab's centre: its doors, its users' codes and certificates, and its machines. The users are those of `lab`."""

import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from tests.support import lab
from tests.support.needs import LAB
from tests.support.waiting import until

STATE = Path("/var/lib/hpclab/debian13")
PORT, TOTP_PORT, KEY_TOTP_PORT, CERTIFICATE_PORT = range(2232, 2236)
COMBINED_PORT, PHONE_PORT, OPTIONAL_PORT, FIPS_PORT, RSA_PORT = range(2236, 2241)
INNER_PORT = 31  # On the login node's loopback, so another door has to be its jump host.
COMPUTE_NODES = ["cn1", "cn2", "cn3"]
QUEUES = {"short": "1h", "wide": "48h", "gpu": "24h"}


def host_key():
    return " ".join((STATE / "host_key.pub").read_text().split()[:2])


def settings(**changes):
    """What `lab.site` and the fixture `lab_cluster` need to point at the centre."""
    return {
        "port": PORT,
        "host_keys": [host_key()],
        "queues": [{"name": name, "max_walltime": limit} for name, limit in QUEUES.items()],
        "applications": [{"name": "script", "queues": list(QUEUES)}],
    } | changes


def run(machine, *command):
    """As root."""
    done = subprocess.run([LAB, "on", machine, *command], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_as(login, script):
    """On the login node, without the portal."""
    return run("login", "runuser", "-u", login, "--", "bash", "-c", f"cd; {script}")


def code(login):
    """One that has not been used. The lab takes those of five minutes either way, so nobody waits for the next."""
    used, now = run("login", "cat", f"/etc/totp/{login}").split(), int(time.time() // 30)
    step = next(step for step in range(now - 5, now + 9) if str(step) not in used)
    return TOTP(f"{login}-lab-totp-secret".encode(), 6, SHA1(), 30).generate(30 * step).decode()


def forget_codes(login):
    """Not while a login is under way, which would then fail."""
    run("login", "sed", "-i", "s/DISALLOW_REUSE.*/DISALLOW_REUSE/", f"/etc/totp/{login}")


def answer_the_phone(login, answer="approve"):
    run("login", "sh", "-c", f"echo {answer} >/run/phones/{login}")


@contextmanager
def expired_password(login):
    """Afterwards the old password is back, whatever it has been changed to."""
    digest, day = run("login", "getent", "shadow", login).split(":")[1:3]
    run("login", "chage", "--lastday", "0", login)
    try:
        yield
    finally:
        run("login", "usermod", "--password", digest, login)
        run("login", "chage", "--lastday", day, login)


def logins(login):
    """How many the login node has accepted."""
    return len(re.findall(rf"Accepted \S+ for {login} ", Path("/var/log/hpclab/centre-login/sshd.log").read_text()))


def certify(key_file, login, validity="-5m:+1h"):
    """Signs a key's public half. The certificate is put beside it, where ssh looks."""
    sign = ["ssh-keygen", "-q", "-s", STATE / "user_ca", "-I", login, "-n", login, "-V", validity, f"{key_file}.pub"]
    subprocess.run(sign, check=True)
    return Path(f"{key_file}-cert.pub")


def renew_allocation(login):
    """Gives back the 30 CPU minutes that a user has in the account `trial`."""
    run("admin", "sacctmgr", "-i", "modify", "user", login, "where", "account=trial", "set", "RawUsage=0")


def tcp_ports(node, login):
    """On which that user's programs listen."""
    uid = run(node, "id", "-u", login).strip()
    lines = [line for line in run(node, "ss", "-Htlne").splitlines() if f" uid:{uid} " in line]
    return [line.split()[3].rpartition(":")[2] for line in lines]


def end_jobs():
    """And waits until their processes have gone, which the next test may count."""
    cancel_jobs()
    until(lambda: not run("login", "squeue", "-h", "--user", f"{lab.ALICE},{lab.BOB}"))


def cancel_jobs():
    for login in (lab.ALICE, lab.BOB):
        run("login", "scancel", "--user", login)
