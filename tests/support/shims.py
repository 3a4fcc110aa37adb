"""Scripts that stand before Slurm's own commands to inject faults, and what shows their effect."""

from tests.support import lab
from tests.support.researcher import folder_of

COUNTED = "echo start >>starts\n"
UNTIL_TOLD = "until [ -e go ]; do sleep 0.2; done\n"
TIMED_OUT = "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1"
ONLY_ACTIVE = '/usr/bin/squeue "$@" -t PD,R,CG'
# Slurm's own commands then fail as they do when the controller is down, while other tests go on using it.
NO_CONTROLLER = """
{ cat /etc/slurm/slurm.conf; echo SlurmctldPort=6899; echo MessageTimeout=2; } >$here/conf
export SLURM_CONF=$here/conf"""
NO_ACCOUNTING = "echo 'Slurm accounting storage is disabled' >&2; exit 1"


class Shims:
    def __init__(self):
        self.folder = lab.new_folder(lab.ALICE, "/tmp")

    def put(self, command, script):
        (draft := self.folder / "draft").write_text(f"#!/bin/bash\nhere={self.folder}\n{script}\n")
        draft.chmod(0o755)
        draft.rename(self.folder / command)

    def once(self, command, script):
        self.put(command, f'rm "$0"\n{script}')

    def remove(self, command):
        (self.folder / command).unlink()


def starts(job):
    file = folder_of(job) / "starts"
    return len(file.read_text().split()) if file.exists() else 0


def slurm_state(job_id):
    return lab.run_as(lab.ALICE, f"squeue -h -t all -j {job_id.strip()} -o %T").strip()
