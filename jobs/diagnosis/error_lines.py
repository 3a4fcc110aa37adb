"""The end of an error file, as one line for each thing that was said."""

import re

MAX_LINE = 600  # Whatever a pattern costs on one line, the whole then takes linear time.
COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]")
RANK = re.compile(r"^\[rank\d+\]: ?", re.MULTILINE)
# A progress bar redraws itself after a \r. One before a colon or a quote is part of a name, and is evidence.
BREAK = re.compile(r"\n|\r(?![:'\"]) *")
OPEN_MPI_BOX = re.compile(r"^-{74}\n((?:(?!-{74}).*\n){1,40})-{74}$", re.MULTILINE)
LMOD_ERROR = "Lmod (?:has detected|a détecté|ha detectado)"
LMOD_PARAGRAPH = re.compile(rf"^{LMOD_ERROR}.*(?:\n.+){{0,3}}", re.MULTILINE)
R_CONTINUATION = re.compile(r" : ?\n  (?=\S)")

# What follows an error and adds nothing to it.
AFTERMATH = re.compile(
    "|".join(
        (
            r"\s|[-=*#_ ]+$|\++ ",  # Stack frames and source lines, rules, and `set -x`.
            r"srun: (?:error: \S+ tasks? \S+ (?:Exited with|Terminated|Aborted)|Job step aborted|Terminating|Force)",
            r"slurmstepd\S* error: \*\*\* STEP \S+ ON \S+ CANCELLED AT \S+ \*\*\*",
            r"Primary job +terminated|\w+ detected that one or more processes exited|\w+ noticed .* signal 6 ",
            r"\[\S+\] (?:\d+ more process|Set MCA parameter)",
            r".*: +\d+ (?:Aborted|Abortado|Abandon)|Command exited with non-zero|make\S* \*\*\* ",
            r"Execution halted|Calls: |Error termination\. Backtrace|Backtrace for this error|#\d+ +0x",
            r"CUDA kernel errors might|For debugging consider|Compile with `TORCH_USE",
            r"Please check the spelling|It is also possible your cache|Also make sure that all modulefiles|#%Module",
            r"While processing the following module",
            r"You can list all discoverable|\S+: usage: |\S*env: use -\[v\]S",
            r"(?:real|user|sys)\s+\d",
        )
    )
)
# What a script, a site's epilogue or a progress bar prints at the end, however the job went.
FAREWELL = re.compile(
    r".*\d%\||\W*(?:job|resources?|end(?:ed)?|finished|done|elapsed|epilog(?:ue)?)(?:[\s:!]|\.?$)", re.IGNORECASE
)
WARNING = re.compile(r"warn(?:ing)?[:\] ]", re.IGNORECASE)
ERROR = re.compile(
    r"error|exception|traceback|fatal|fail|abort|killed|invalid|cannot|unable|(?:could|did) not|\berr(?:o|eur)\b",
    re.IGNORECASE,
)


def split(errors: str) -> list[str]:
    text = RANK.sub("", COLOUR.sub("", errors))
    text = text.replace("\N{NO-BREAK SPACE}:", ":").replace("\N{NO-BREAK SPACE}", " ")  # French punctuation.
    text = OPEN_MPI_BOX.sub(lambda box: _gist(box[1]), text)
    text = LMOD_PARAGRAPH.sub(lambda paragraph: _on_one_line(paragraph[0]), text)
    text = R_CONTINUATION.sub(" : ", text).replace("\n  what():", " what():")
    return [line[:MAX_LINE].rstrip() for line in BREAK.split(text) if line.strip()]


def can_tell(line: str) -> bool:
    """A warning is not a cause, and an indented line may quote any source code."""
    return not line[0].isspace() and not line.startswith("+") and not WARNING.search(line)


def adds_nothing(line: str) -> bool:
    return bool(AFTERMATH.match(line) or WARNING.search(line) or (FAREWELL.match(line) and not is_error(line)))


def is_error(line: str) -> bool:
    return bool(ERROR.search(line))


def _gist(box: str) -> str:
    opening, _, rest = box.partition("\n\n")
    return _on_one_line(" ".join((opening, *re.findall(r"(?m)^Executable: .*", rest))))


def _on_one_line(text: str) -> str:
    return " ".join(line.strip(" ") for line in text.split("\n") if line)
