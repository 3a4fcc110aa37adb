"""The verbs of every scheduler. A command is bash text, in which every value has gone through `shell.quote`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import ClassVar, Self

from clusters.schedulers.allocations import Allocations, Charge
from clusters.schedulers.findings import Finding
from clusters.schedulers.reports import Description, Trial, Usage, Wait
from clusters.schedulers.request import Array, Request
from clusters.schedulers.script import Line, Option, Reading
from clusters.schedulers.status import Entry, JobRef, Overview, Record
from clusters.schedulers.submission import Accepted, JobSpec, Refused, Unsure
from clusters.transport.shell import Reply, command

SSH_OPTIONS = ("-o", "BatchMode=yes", "-o", "ConnectTimeout=10", "-o", "LogLevel=ERROR")


class Feature(StrEnum):
    ARRAYS = "arrays"
    HOLD = "hold"
    # Without these two, the portal itself keeps a dependant waiting.
    AFTER = "after"
    AFTER_ANY = "after_any"
    NODES = "nodes"
    ACCOUNTS = "accounts"
    INTERACTIVE = "interactive"


# Spelt out, so that no adapter claims a feature that is added later.
USUAL_FEATURES = frozenset(map(Feature, ["arrays", "hold", "after", "after_any", "nodes", "accounts", "interactive"]))


class Scheduler(ABC):
    title: ClassVar[str]
    features: ClassVar[frozenset[Feature]] = frozenset()  # An adapter names each one that it has.
    prefix: ClassVar[str] = ""
    other_prefixes: ClassVar[tuple[str, ...]] = ()  # Other schedulers' directives that this one obeys too.
    shell_outranks_shebang: ClassVar[bool] = False  # When a script has both #! and a directive such as -S.
    takes_queue_lists: ClassVar[bool] = False  # Such as `short,long`: the job runs in whichever is free first.
    has_compute_nodes: ClassVar[bool] = True
    lists_all_queues: ClassVar[bool] = True  # To an ordinary user, in its overview.
    accounting_lag_seconds: ClassVar[int] = 0  # If only accounting can tell why a job was ended by a signal.
    messages: ClassVar[Mapping[str, str]] = {}  # The sentences of its own findings, by code.
    default_options: ClassVar[Mapping[str, str]] = {}  # What differs between sites, such as a resource's name.
    descriptive_options: ClassVar[tuple[str, ...]] = ()  # Those that checks go by, and commands do not.
    querying_programs: ClassVar[tuple[str, ...]] = ()  # Patterns. Each counts against the cluster's limit on calls.
    interactive_id: ClassVar[str]  # A pattern whose one group is the id.
    max_time_is_default: bool = True  # A job that asks for no time gets its queue's most, if that has no default.
    cancels_a_failed_shell: ClassVar[bool] = False  # So that `exit 1` cannot be told from a cancel.
    says_when_shell_is_killed: ClassVar[str] = ""  # Then only these last words of the interactive command tell.

    # Bash words that the wrapper evaluates on the compute node.
    job_id_word: ClassVar[str]  # The same text as `Accepted.job_id`, in each task of an array too.
    task_number_word: ClassVar[str] = ""
    cpus_word: ClassVar[str] = ""  # How many the job has been given on this node, which may be more than it asked for.
    reserved_exit_codes: ClassVar[tuple[int, ...]] = ()  # The wrapper records these, but exits 1.

    def __init__(self, options: Mapping[str, str] | None = None) -> None:
        self._given = dict(options or {})
        self.options = {**self.default_options, **self._given}

    def informed_by(self, overview: Overview) -> Self:
        """With the options that only describe the cluster as it has told them, unless the site has set them."""
        told = {name: value for name, value in overview.options.items() if name in self.descriptive_options}
        return type(self)(told | self._given)

    def calls_in(self, commands: Sequence[str]) -> int:
        """Of a choice such as `scontrol || sacct`, both are counted."""
        programs = "|".join(self.querying_programs)
        return len(re.findall(rf"(?<![\w/.=-])(?:{programs})(?!\S)", " ".join(commands))) if programs else 0

    # Reading a script

    def scan(self, lines: Sequence[Line]) -> tuple[list[Option], list[Finding]]:
        """The options that the scheduler would obey, in order, and what is wrong with the lines as written."""
        return [], []

    def interpret(self, options: Sequence[Option]) -> Reading:
        """Also called with the site's options before the script's, and the form's extra directives after them."""
        return Reading()

    def check(self, request: Request, overridden: frozenset[str], reading: Reading) -> list[Finding]:
        """What this scheduler cannot be asked for, in a merged request. The arguments are as in `JobSpec`."""
        return []

    def check_for(self, overview: Overview, reading: Reading) -> list[Finding]:
        """What some clusters take, but not this one. The overview is empty while nobody has been able to ask."""
        return []

    # Submitting

    def task_numbers(self, array: Array) -> Sequence[int]:
        """The scheduler's number for each index, where it cannot take the indices as they are."""
        return array.indices

    def wrapper_header(self, spec: JobSpec) -> list[str]:
        """Lines for the top of the wrapper: directives that cannot be flags, then any bash that is needed."""
        return []

    @abstractmethod
    def submit_command(self, spec: JobSpec) -> str: ...

    @abstractmethod
    def parse_submit(self, reply: Reply) -> Accepted | Refused | Unsure: ...

    def trial_command(self, spec: JobSpec) -> str:
        """Asks whether the job would be taken, and leaves no job or file. Its folder and wrapper do not exist yet."""
        return "true"

    def parse_trial(self, reply: Reply) -> Trial | None:
        """None if the scheduler cannot be asked, or did not answer."""
        return None

    def interactive_command(self, spec: JobSpec) -> str:
        """One simple command that gives a shell on a node, on the terminal that it runs in. There is no wrapper."""
        raise NotImplementedError

    def parse_interactive(self, printed: str) -> str | None:
        """The job's id, once that command has printed all of it."""
        found = re.search(self.interactive_id, printed, re.MULTILINE)
        return found[1] if found else None

    def node_command(self, job: JobRef, node: str, *, with_terminal: bool = False) -> str:
        """The start of a command that runs the words after it inside a running job, on its first node.

        They may or may not pass through the user's shell there, so they have to be plain words.
        """
        return command("ssh", "-t" if with_terminal else "-T", *SSH_OPTIONS, "--", node)

    # Watching

    @abstractmethod
    def status_commands(self, login: str, jobs: Sequence[JobRef]) -> list[str]:
        """A fixed, small number of commands, however many the jobs. They go in one round trip."""

    @abstractmethod
    def parse_status(self, replies: Sequence[Reply], jobs: Sequence[JobRef]) -> list[Record]:
        """A job without a record is taken to have left the queue, so raise NoAnswer when in doubt."""

    def survey_command(self) -> str:
        """Lists everyone's active jobs as briefly as it can, if the scheduler has a way."""
        return ""

    def parse_survey(self, reply: Reply) -> Iterable[Entry]:
        """Raises NoAnswer. A job that is misread or left out costs a poll, and no more."""
        return ()

    def accounting_command(self, login: str, jobs: Sequence[JobRef]) -> str:
        """Asks what became of jobs, or tasks of them, that have left the queue."""
        return "true"

    def parse_accounting(self, reply: Reply, jobs: Sequence[JobRef]) -> list[Record]:
        """Many sites have no accounting, so a failure is just no records. Of two for one task, the later counts."""
        return []

    def why_waiting(self, reason: str) -> Wait | None:
        """What the `reason` of a queued or held job's record means."""
        return None

    def limit_in(self, refusal: str) -> str:
        """If a refusal only names a limit, that name, as a reason for `why_waiting`."""
        return ""

    def was_killed(self, reason: str) -> bool:
        """Whether a failed job's `reason` means that it was killed, and leaves open by whom."""
        return False

    def usage_command(self, login: str, jobs: Sequence[JobRef]) -> str:
        """Asks what jobs that have ended have used."""
        return "true"

    def parse_usage(self, reply: Reply) -> dict[tuple[str, int | None], Usage]:
        """By job id and task number. Empty without accounting."""
        return {}

    def describe_commands(self, login: str, jobs: Sequence[JobRef]) -> list[str]:
        """About listed jobs that are not the portal's. They go in one round trip."""
        return []

    def parse_descriptions(self, replies: Sequence[Reply]) -> list[Description]:
        return []

    @abstractmethod
    def cancel_command(self, job: JobRef) -> str:
        """Sent again at each poll until the job is gone."""

    def hold_command(self, job: JobRef) -> str:
        raise NotImplementedError

    def release_command(self, job: JobRef) -> str:
        raise NotImplementedError

    @abstractmethod
    def record_command(self, job: JobRef) -> str:
        """Prints all that the scheduler knows of the job, for people."""

    # Describing the cluster

    @abstractmethod
    def version_command(self) -> str: ...

    @abstractmethod
    def parse_version(self, reply: Reply) -> str | None:
        """None if the host does not have this scheduler."""

    def supports(self, version: str) -> bool:
        return True

    @abstractmethod
    def overview_commands(self) -> list[str]: ...

    @abstractmethod
    def parse_overview(self, replies: Sequence[Reply]) -> Overview:
        """Raises NoAnswer."""

    @abstractmethod
    def whole_queue_command(self) -> str:
        """Prints everyone's jobs, as the user's own command would."""

    def accounts_command(self, login: str) -> str:
        """Prints the accounts that the user may charge, one a line."""
        return "true"

    # Allocations

    def allocations_command(self, login: str) -> str:
        return "true"

    def parse_allocations(self, reply: Reply, login: str) -> Allocations | None:
        """None if the cluster keeps no count. Raises NoAnswer."""
        return None

    def charges(self, allocations: Allocations, spec: JobSpec) -> list[Charge]:
        """Against each limit that counts for this job."""
        return []
