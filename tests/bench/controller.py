"""The lab's real slurmctld, with nearly as many jobs as it takes by default. It counts the questions itself."""

import random
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.bench.growth import new_portal
from tests.bench.rig import production_settings, verdict
from tests.bench.stand_in import WITHOUT_A_PROFILE, seed
from tests.support import lab
from tests.support.waiting import until

USERS, JOBS_EACH, FIRST_UID = 500, 18, 40_000
NAMES = [f"bench{n}" for n in range(USERS)]


def as_root(script):
    return subprocess.run([lab.LAB, "exec", "bash", "-c", script], check=True, capture_output=True, text=True).stdout


def questions():
    return sum(map(int, re.findall(r"REQUEST_JOB_(?:USER_)?INFO\w* .* count:(\d+)", as_root("sdiag"))))


@contextmanager
def unix_users(key):
    passwd = Path("/etc/passwd")
    with passwd.open("a") as file:
        file.writelines(f"{name}:*:{FIRST_UID + n}:100::/home/{name}:/bin/bash\n" for n, name in enumerate(NAMES))
    try:
        for n, name in enumerate(NAMES):
            (keys := Path("/home", name, ".ssh/authorized_keys")).parent.mkdir(parents=True)
            keys.write_text(f'command="{WITHOUT_A_PROFILE}" {key}\n')
            shutil.chown(keys.parents[1], FIRST_UID + n)
        as_root(f"sacctmgr -i add user {','.join(NAMES)} account=research")
        yield
    finally:
        as_root(f"scancel --name=bench; sleep 5; sacctmgr -i delete user {','.join(NAMES)} || true")
        passwd.write_text("".join(line for line in passwd.read_text().splitlines(True) if not line.startswith("bench")))
        for name in NAMES:
            shutil.rmtree(Path("/home", name), ignore_errors=True)


def real_controller():
    print(f"\n{USERS} users with {USERS * JOBS_EACH:,} held jobs in a real Slurm", flush=True)
    with ExitStack() as stack:
        portal = stack.enter_context(
            new_portal(lab.site(lists_shell_jobs=True, max_calls_a_minute=3000), **production_settings(stack))
        )
        stack.enter_context(unix_users(seed(portal, "logins", names=NAMES)))

        def sql(statement):
            return subprocess.check_output(["psql", "-qAtc", statement, portal.environment["PORTAL_DATABASE_URL"]])

        def count(condition):
            return int(sql(f"SELECT count(*) FROM {condition}"))

        submit = "sbatch --parsable -H -J bench -p pequena -D /tmp --uid=$0 --wrap=true"
        ids = as_root(
            f"echo {' '.join(NAMES)} | xargs -n1 -P2 bash -c 'for n in {{1..{JOBS_EACH}}}; do {submit}; done'"
        ).split()
        portal.gateway(), portal.start("worker"), portal.start("beat")
        until(lambda: count("jobs_job WHERE state = 'held'") == len(ids), 900, pause=2)
        until(lambda: count("jobs_watch WHERE is_surveyed") == USERS, 300, pause=2)
        sql("UPDATE clusters_cluster SET max_calls_a_minute = 120")  # The default, now that all have been found.
        time.sleep(65)

        for changes in (0, 60):
            before, began, lags = questions(), time.time(), []
            cancelled = random.Random(1).sample(ids, changes)
            for second in range(80 if changes else 60):
                if second < changes:
                    as_root(f"scancel {cancelled[second]}")
                time.sleep(max(0, began + second + 1 - time.time()))
                lags += [second + 1 - at for at in range(len(lags), count("jobs_job WHERE state = 'cancelled'"))]
            asked, seconds = questions() - before, time.time() - began
            allowed = round(6 * seconds / 60) + changes
            print(
                f"With {changes} cancelled from a shell in {seconds:.0f} s: {asked} questions {verdict(asked, allowed)}"
            )
        print(f"{len(lags)} were found, the latest after {max(lags)} s {verdict(max(lags), 15, 's')}")
