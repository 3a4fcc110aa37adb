"""The causes of failure that the portal recognises, as one table.

To add one, add a `Rule` to `RULES`, and a real failure to `tests/data/failures/<code>.yaml`. Where two rules match the
same line, the earlier wins. A pattern sees one line, and its group `name` goes into the `named` sentence.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from django.utils.translation import gettext_noop

from jobs.diagnosis.error_lines import LMOD_ERROR


class Weight(Enum):
    """Where a line has to be for it to count."""

    DECISIVE = auto()  # Anywhere: the scheduler says that it killed something.
    GRAVE = auto()  # After every other error: programs seldom survive this.
    SLIGHT = auto()  # After all that the job said: jobs that go on to run well print this too.


@dataclass(frozen=True)
class Sign:
    pattern: re.Pattern[str]
    weight: Weight
    exit_codes: tuple[int, ...] = ()  # If given, a job that ended with another code outlived this line.


@dataclass(frozen=True, kw_only=True)
class Rule:
    code: str
    sentence: str
    named: str = ""
    advice: str
    wants_more: str | None = None
    reason: str = ""  # A pattern for the start of the scheduler's word.
    signs: tuple[Sign, ...] = ()
    leads_to: tuple[str, ...] = ()  # Later failures for which this one is to blame.


def decisive(pattern: str) -> Sign:
    return Sign(re.compile(pattern), Weight.DECISIVE)


def grave(pattern: str) -> Sign:
    return Sign(re.compile(pattern), Weight.GRAVE)


def slight(pattern: str, *exit_codes: int) -> Sign:
    return Sign(re.compile(pattern), Weight.SLIGHT, exit_codes)


def about_a_file(errno: int, message: str) -> tuple[Sign, ...]:
    """The ways in which programs report a system error, from those that name the file to those that do not."""
    usual = (1, 2, 126, 127, 255)
    return (
        slight(rf"""Error: \[Errno {errno}\] [^:]{{1,60}}: ['"](?P<name>[^'"]+)"""),
        slight(rf"can't open file '(?P<name>[^']+)': \[Errno {errno}\]"),
        slight(rf"FileNotFoundException: (?P<name>.{{1,300}}) \({message}\)"),
        slight(rf"^ls: .*{QUOTED}: {message}$", 2),
        slight(rf"^(?!ls: ).*{QUOTED}: {message}$", *usual),
        slight(rf"^(?!ls: ).*: (?P<name>[^:\s]+): {message}$", *usual),
        slight(rf"^(?!ls: ).*: {message}$", *usual),
    )


# What bash and the C library say in English, Brazilian Portuguese, Spanish and French.
NO_COMMAND = "(?:command not found|comando não encontrado|orden no encontrada|commande introuvable)"
NO_FILE = (
    "(?:No such file or directory|Arquivo ou diretório (?:inexistente|não encontrado)"
    "|No existe el (?:fichero|archivo) o el directorio|Aucun fichier ou dossier de ce (?:type|nom))"
)
DENIED = "(?:Permission denied|Permissão negada|Permiso denegado|Permission non accordée)"
NO_SPACE = "(?:No space left on device|Não há espaço disponível no|No queda espacio en el|Aucun espace disponible sur)"
NO_QUOTA = "(?:Disk quota exceeded|Cota d[ae] disco excedida|excedido la cuota de disco|Débordement du quota d'espace)"
NO_MEMORY = "(?:Cannot allocate memory|possível alocar memória|No se pudo asignar memoria|allouer de la mémoire)"
SEGFAULT = "(?:Segmentation fault|Falha de segmentação|Violación de segmento|Erreur de segmentation)"

OPENS, CLOSES = "'`\N{LEFT SINGLE QUOTATION MARK}“«", "'\N{RIGHT SINGLE QUOTATION MARK}”»"
QUOTED = f"[{OPENS}] ?(?P<name>[^{OPENS}{CLOSES}]+?) ?[{CLOSES}]"
MISSING_SOFTWARE = ("command_not_found", "python_package", "r_package", "shared_library", "python2_syntax")

RULES = (
    Rule(
        code="time_limit",
        sentence=gettext_noop("It reached its time limit."),
        advice=gettext_noop("Ask for more time or, if the program saves checkpoints, continue from the last one."),
        wants_more="walltime_seconds",
        signs=(
            grave(r"\*\*\* JOB \S+ ON \S+ CANCELLED AT \S+ DUE TO TIME LIMIT"),
            decisive("PBS: job killed: walltime"),
        ),
    ),
    Rule(
        code="step_time_limit",
        sentence=gettext_noop("A step that srun started reached its time limit."),
        advice=gettext_noop("Raise or remove the --time option of srun in the script."),
        signs=(grave(r"\*\*\* STEP \S+ ON \S+ CANCELLED AT \S+ DUE TO TIME LIMIT"),),
    ),
    Rule(
        code="node_failure",
        sentence=gettext_noop("A node that it was given failed."),
        advice=gettext_noop("The job is not at fault, so run it again. If this recurs, tell the cluster's support."),
        reason="NODE_FAIL|BOOT_FAIL|JOB_EXEC_INITABT|PING_CHECKER_NODE_SUSPECTED",
        # Not decisive: Slurm requeues such a job, and the next run may fail in its own way.
        signs=(grave("CANCELLED AT \\S+ DUE TO NODE FAILURE|srun: error: Node failure on"),),
    ),
    Rule(
        code="gpu_memory",
        sentence=gettext_noop("The GPU ran out of memory."),
        advice=gettext_noop(
            "Use a smaller batch or model, or a GPU with more memory. The job's own memory limit does not affect this."
        ),
        signs=(
            grave("(?:CUDA|HIP) (?:error: )?out of memory|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation"),
            grave(r"^cupy\.cuda\.memory\.OutOfMemoryError"),
        ),
        leads_to=("missing_input",),
    ),
    Rule(
        code="out_of_memory",
        sentence=gettext_noop("It ran out of memory."),
        advice=gettext_noop("Ask for more memory. If the program has its own limit, like Java's -Xmx, raise that too."),
        wants_more="memory_mb",
        reason="OUT_OF_MEMORY|JOB_EXEC_OVERLIMIT_MEM|JOB_EXEC_KILL_V?MEM",
        signs=(
            decisive(r"Detected \d+ oom[-_]kill event|error: Exceeded job memory limit"),
            decisive(r"PBS: job killed: p?v?mem\b"),
            decisive("Cgroup mem(?:sw)? limit exceeded: .*oom-kill"),  # Some sites print its first half for any job.
            decisive('exceeds job hard limit "h_(?:vmem|rss)"'),
            grave(r"[Oo]ut of memory: Kill(?:ed)? process|srun: error: \S+ tasks? \S+ Out Of Memory"),
            grave(r"^[\w.]*(?:\b|_Array)MemoryError(?::|$)|std::bad_alloc"),
            grave(r"java\.lang\.OutOfMemoryError(?!: unable to create)|Could not reserve enough space for"),
            grave(r"cannot allocate (?:vector|memory block) of size|: x\w+alloc: (?:\S+ )?cannot allocate"),
            grave(rf"{NO_MEMORY}(?! in static TLS)|: memory exhausted"),
        ),
        leads_to=("missing_input",),
    ),
    Rule(
        code="memory_or_cpu_time",
        sentence=gettext_noop("Grid Engine stopped it at its limit of memory or of CPU time; it does not say which."),
        advice=gettext_noop("Unless the script or the queue limits CPU time (h_cpu), ask for more memory."),
        wants_more="memory_mb",
        reason=r"failed 37\b",  # Had it been the wall time, the job would have timed out.
    ),
    Rule(
        code="too_many_threads",
        sentence=gettext_noop("It was stopped for using more CPUs than it asked for."),
        advice=gettext_noop("Ask for more CPUs, or have the program start fewer threads."),
        wants_more="cpus",
        reason="JOB_EXEC_KILL_NCPUS",
        signs=(decisive("PBS: job killed: ncpus"),),
    ),
    Rule(
        code="carriage_return",
        sentence=gettext_noop("A script or an input has Windows line endings, which leave a stray \\r on each line."),
        advice=gettext_noop("Convert the file with dos2unix, or save it with Unix (LF) line endings."),
        signs=(
            grave(rf"\\r[{CLOSES}]+ ?(?::|»|$)"),
            grave(r"\S(?:\r|\^M)(?:: [^\W\d]|'$)"),
        ),
        leads_to=(
            *MISSING_SOFTWARE,
            *("missing_input", "bad_interpreter", "module_not_found", "module_needs_another"),
            *("conda_not_ready", "conda_environment"),
        ),
    ),
    Rule(
        code="bad_interpreter",
        sentence=gettext_noop("A script could not start, because its interpreter was not found."),
        named=gettext_noop("“%(name)s” could not start, because its interpreter was not found."),
        advice=gettext_noop("Check the path on its #! line, and that the file does not have Windows line endings."),
        signs=(
            # Bash 5.2 no longer shows the interpreter, so a stray \r cannot be told from a wrong path.
            slight(r": (?P<name>[^:]+): (?:cannot execute|no se puede ejecutar|ne peut exécuter): "
                   "(?:required file|no se ha encontrado|le fichier requis)", 126, 127),
            slight(r": (?P<name>[^:]+): [^:]+: "
                   "(?:bad interpreter|interpretador incorreto|intérprete erróneo|mauvais interpréteur)", 126, 127),
        ),
    ),
    Rule(
        code="module_needs_another",
        sentence=gettext_noop("A module needs another one, such as a compiler, to be loaded first."),
        named=gettext_noop("The module “%(name)s” needs another one, such as a compiler, to be loaded first."),
        advice=gettext_noop(
            "“module spider” with its name and version tells which. Load those on a line above it in the script."
        ),
        signs=(
            slight(rf'^{LMOD_ERROR}.*(?:loaded as requested|tel que demandé|como ha solicitado): "(?P<name>[^"]+)"'),
            slight(rf'^{LMOD_ERROR}.*(?:Cannot load module|charger le module|cargar el módulo) +"(?P<name>[^"]+)"'
                   r"(?: without these| sans le| sin cargar|\. At least one|\. Au moins|\. Al menos)"),
        ),
        leads_to=(*MISSING_SOFTWARE, "conda_not_ready", "conda_environment"),
    ),
    Rule(
        code="module_not_found",
        sentence=gettext_noop("A module could not be loaded."),
        named=gettext_noop("The module “%(name)s” could not be loaded."),
        advice=gettext_noop("Check its name and version with “module avail”, and whether it needs another one first."),
        signs=(
            slight(r"Unable to locate a modulefile for '(?P<name>[^']+)'"),
            slight(rf'^{LMOD_ERROR}.*(?:are unknown|sont inconnus|son desconocidos): "(?P<name>[^"]+)"'),
        ),
        leads_to=(*MISSING_SOFTWARE, "conda_not_ready", "conda_environment"),
    ),
    Rule(
        code="conda_not_ready",
        sentence=gettext_noop("conda is not set up in the job's shell, so no environment was activated."),
        advice=gettext_noop(
            "Before “conda activate”, load conda's module or source etc/profile.d/conda.sh from where it is installed."
        ),
        signs=(
            slight("Run 'conda init' before 'conda activate'|not been properly configured to use 'conda activate'"),
            slight(rf": conda: {NO_COMMAND}|: activate: {NO_FILE}|/profile\.d/conda\.sh: {NO_FILE}"),
        ),
        leads_to=MISSING_SOFTWARE,
    ),
    Rule(
        code="conda_environment",
        sentence=gettext_noop("A conda environment was not found."),
        named=gettext_noop("The conda environment “%(name)s” was not found."),
        advice=gettext_noop("Check its name with “conda env list” on the cluster, or create it there."),
        signs=(slight("(?:Could not find conda environment|Not a conda environment): (?P<name>.+)"),),
        leads_to=MISSING_SOFTWARE,
    ),
    Rule(
        code="mpi_slots",
        sentence=gettext_noop("It tried to start more processes than it has CPUs for."),
        advice=gettext_noop("Ask for a CPU for each process, or lower the number given to mpirun or srun."),
        wants_more="cpus",
        signs=(
            grave("There are not enough slots available in the system"),
            grave(r"Unable to create step for job \d+: More processors requested than permitted"),
        ),
        leads_to=("missing_input",),
    ),
    Rule(
        code="disk_full",
        sentence=gettext_noop("It could not write, because a disk is full or your quota is used up."),
        advice=gettext_noop("Remove files that you no longer need, or write to another disk."),
        signs=(grave(f"{NO_SPACE}|{NO_QUOTA}"),),
        leads_to=("missing_input",),
    ),
    Rule(
        code="segmentation_fault",
        sentence=gettext_noop("A program crashed with a segmentation fault: it used memory that was not its own."),
        advice=gettext_noop(
            "Check its input, and that it runs with the modules it was built with. If it keeps large arrays on the "
            "stack, try “ulimit -s unlimited”."
        ),
        signs=(grave(rf"{SEGFAULT}|SIGSEGV|\*\*\* caught segfault"),),
        leads_to=("missing_input",),
    ),
    Rule(
        code="python2_syntax",
        sentence=gettext_noop("A script written for Python 2 was run with Python 3."),
        advice=gettext_noop("Update the script to Python 3, or run it with Python 2."),
        signs=(
            slight("^SyntaxError: Missing parentheses in call to '(?:print|exec)'"),
            slight("^SyntaxError: multiple exception types must be parenthesized"),
            slight("^NameError: name '(?:xrange|raw_input|unicode|basestring|unichr|execfile)' is not defined"),
            slight("^ModuleNotFoundError: No module named '(?:cPickle|cStringIO|urllib2|ConfigParser|Tkinter)'"),
        ),
    ),
    Rule(
        code="python_package",
        sentence=gettext_noop("Python could not find a package."),
        named=gettext_noop("Python could not find the package “%(name)s”."),
        advice=gettext_noop("Activate the environment that has it in the set-up lines, or install it on the cluster."),
        signs=(slight(r"(?:ModuleNotFoundError|ImportError|python[\d.]{0,5}): No module named '?(?P<name>[\w.]+)"),),
    ),
    Rule(
        code="r_package",
        sentence=gettext_noop("R could not find a package."),
        named=gettext_noop("R could not find the package “%(name)s”."),
        advice=gettext_noop("Install it on the cluster with install.packages(), in the R that the job uses."),
        signs=(slight(f"^Error.*there is no package called {QUOTED}"),),
    ),
    Rule(
        code="shared_library",
        sentence=gettext_noop("A program could not find a library."),
        named=gettext_noop("A program could not find the library “%(name)s”."),
        advice=gettext_noop("Load the modules that the program was built with, or add the folder to LD_LIBRARY_PATH."),
        signs=(slight(r"(?:shared libraries|Error): (?P<name>[^:\s]+): cannot open shared object file"),),
    ),
    Rule(
        code="command_not_found",
        sentence=gettext_noop("A command was not found."),
        named=gettext_noop("The command “%(name)s” was not found."),
        advice=gettext_noop("Check its spelling, and load its module first. A program in the job's folder needs “./”."),
        signs=(
            slight(rf": (?P<name>[^:]+): (?:{NO_COMMAND}|not found|não encontrado|no encontrado|non trouvé)$", 127),
            slight(r"^(?P<name>\S+): Command not found\.$", 1),
            slight(rf"^(?:/usr/bin/)?env: {QUOTED}: {NO_FILE}", 127),
            slight(rf"error: execve\(\): (?P<name>[^:]+): {NO_FILE}"),
            slight(r"unable to find the specified executable file.{0,300} Executable: (?P<name>\S+)"),
        ),
    ),
    Rule(
        code="permission_denied",
        sentence=gettext_noop("It was denied access to a file or folder."),
        named=gettext_noop("It was denied access to “%(name)s”."),
        advice=gettext_noop("Make a program executable with “chmod +x”, and write only in your own folders."),
        signs=about_a_file(13, DENIED),
    ),
    Rule(
        code="missing_input",
        sentence=gettext_noop("A file or folder was not found."),
        named=gettext_noop("The file or folder “%(name)s” was not found."),
        advice=gettext_noop("Add it to the job's files, or give its full path on the cluster."),
        signs=about_a_file(2, NO_FILE),
    ),
)  # fmt: skip
