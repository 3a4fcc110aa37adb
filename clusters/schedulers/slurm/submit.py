"""sbatch and salloc. Everything goes as flags, which need no second layer of quoting and outrank SBATCH_*."""

import re

from clusters.schedulers.slurm import flags
from clusters.schedulers.slurm.options import BURST_BUFFER, NEXT_PART
from clusters.schedulers.submission import Accepted, JobSpec, Refused, Unsure
from clusters.transport.shell import Reply, command

# A user's profile may set these. The portal would then lose track of the job, or it would not be the one checked.
UNSET = "unset SBATCH_WAIT SBATCH_CLUSTERS SBATCH_ARRAY_INX SBATCH_PARTITION SBATCH_TIMELIMIT; "
# As variables, which versions before 20.11 ignore; they would refuse the flags.
SHELL_STEP = "env SLURM_OVERLAP=1 SLURM_WHOLE=1 srun --pty -N1 -n1 --preserve-env --mpi=none env -u SLURM_WHOLE"
REFUSAL = re.compile(r"^sbatch: (error: |fatal: |unrecognized option|invalid option|option )|not found", re.MULTILINE)
VERDICT = re.compile(
    r"(?:^sbatch: error: Batch job submission failed|^allocation failure|cli_filter plugin terminated).*", re.MULTILINE
)
# Nothing but a limit's name, and the same words for every limit. With a plug-in's words too, all are worth showing.
OVER_A_LIMIT = re.compile(r"\s*sbatch: error: (\w+)\s*\n[^\n]*Job violates accounting/QOS policy[^\n]*\s*")
PASSING_TROUBLE = re.compile(
    r"Unable to contact|timed out|Zero Bytes|Connection re|connect failure|Communication|Transport endpoint|"
    r"temporarily|try again|standby|Unexpected (missing socket|message)|authentication error|DNS SRV|Broken pipe|"
    r"can't be reached now|persistent connection",
    re.IGNORECASE,
)


def wrapper_header(spec: JobSpec) -> list[str]:
    parts = [
        [option.value or "" for option in part.options if option.name == BURST_BUFFER]
        for part in spec.reading.parts or [spec.reading]
    ]
    return [line for lines in parts for line in (f"#SBATCH {NEXT_PART}", *lines)][1:] if any(parts) else []


def submit_command(spec: JobSpec) -> str:
    return f"{UNSET}{command('sbatch', *flags.for_sbatch(spec), spec.wrapper)}"


def interactive_command(spec: JobSpec) -> str:
    """Under salloc, which always prints the id, and leaves the allocation free for the user's own srun."""
    return f'{command("salloc", *flags.for_salloc(spec))} {SHELL_STEP} "$SHELL" -l'


def parse_submit(reply: Reply) -> Accepted | Refused | Unsure:
    if found := re.findall(r"^(?:Submitted batch job )?([0-9]+)(?:;\S+)?\n", reply.text, re.MULTILINE):
        return Accepted(found[-1])
    if not reply.ok and REFUSAL.search(reply.error) and not is_passing_trouble(reply.error):
        return Refused(reply.error)
    return Unsure(reply.error)


def limit_in(refusal: str) -> str:
    found = OVER_A_LIMIT.fullmatch(refusal)
    return found[1] if found else ""


def is_passing_trouble(said: str) -> bool:
    """Whether the controller may have taken the job although sbatch failed, or may take it later.

    A site's plug-in may say anything, so only Slurm's own last word counts where there is one.
    """
    return bool(PASSING_TROUBLE.search([said, *VERDICT.findall(said)][-1]))
