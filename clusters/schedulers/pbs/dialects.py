"""The facts in which Torque and OpenPBS differ."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    title: str
    with_value: str  # The letters of qsub's options.
    without_value: str
    array_option: str
    index_variable: str
    name_characters: str  # The inside of a regular expression's character class.
    name_length: int
    time_fields: int
    timeout_status: int
    failures: Mapping[int, str]  # Other negative exit statuses, under their names in the scheduler's source.
    patterns: Mapping[str, str]  # What the value of an option must look like.
    gpu_resource: str


SHARED_PATTERNS = {
    "-a": r"(?:[0-9]{2}){2,6}(?:\.[0-9]{2})?",
    "-j": "oe|eo|n",
    "-p": "[+-]?0*(?:[0-9]{1,3}|10[01][0-9]|102[0-3])|-1024",
    "-q": r"[\w.@:-]+",
    "-r": "[yn]",
    "-S": r"/\S+",
}
SHARED_FAILURES = {-1: "JOB_EXEC_FAIL1", -2: "JOB_EXEC_FAIL2", -3: "JOB_EXEC_RETRY", -4: "JOB_EXEC_INITABT"}

TORQUE = Dialect(
    title="Torque",
    with_value="aAbcCdDeFijJkKlLmMNopPqrStTuvwW",
    without_value="EfhInVXxz",
    array_option="-t",
    index_variable="PBS_ARRAYID",
    name_characters="!-~",
    name_length=256,
    time_fields=4,
    timeout_status=-11,
    failures=SHARED_FAILURES
    | {
        -8: "JOB_EXEC_CMDFAIL",
        -9: "JOB_EXEC_STDOUTFAIL",
        -10: "JOB_EXEC_OVERLIMIT_MEM",
        -12: "JOB_EXEC_OVERLIMIT_CPUT",
    },
    patterns=SHARED_PATTERNS
    | {
        "-c": r"(?:\s*(?:[ncsu]|none|shutdown|periodic|enabled|interval|depth|dir) *(?:=[^,]*)?(?:,|$))+",
        "-k": "oe?|eo?|n",
        "-m": "[abef]+|n|p",
    },
    gpu_resource="gpus",
)
OPENPBS = Dialect(
    title="OpenPBS",
    with_value="aAcCejJklmMNopPqrRSuvW",
    without_value="fhIVXz",
    array_option="-J",
    index_variable="PBS_ARRAY_INDEX",
    name_characters="A-Za-z0-9_+.-",
    name_length=230,
    time_fields=3,
    timeout_status=-29,
    failures=SHARED_FAILURES
    | {
        -10: "JOB_EXEC_FAILUID",
        -24: "JOB_EXEC_KILL_NCPUS_BURST",
        -25: "JOB_EXEC_KILL_NCPUS_SUM",
        -26: "JOB_EXEC_KILL_VMEM",
        -27: "JOB_EXEC_KILL_MEM",
        -28: "JOB_EXEC_KILL_CPUT",
    },
    patterns=SHARED_PATTERNS
    | {
        "-c": "[nscwu]|[cw]=[0-9]+",
        "-k": "[oed]{1,3}|n",
        "-m": "[abej]+|n",
        "-R": "oe?|eo?",
        "-W depend": r"(?:\s*(?:(?:after|before)(?:ok|notok|any)?|on|runone|sync(?:count|with))(?::[^,]*)?(?:,|$))+",
    },
    gpu_resource="ngpus",
)
# A letter that neither has may be a relative's, or one that a site's own qsub adds.
KNOWN_LETTERS = TORQUE.with_value + TORQUE.without_value + OPENPBS.with_value + OPENPBS.without_value
