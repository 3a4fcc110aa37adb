"""Each kind of job is one object, which says how such a job is sent, followed, ended and shown."""

from jobs.kinds.base import Kind as Kind
from jobs.kinds.batch import Batch
from jobs.kinds.interactive import Interactive
from jobs.kinds.shell import FromShell
from jobs.kinds.web import Installation, Web

BATCH, INTERACTIVE, FROM_SHELL, WEB, INSTALLATION = Batch(), Interactive(), FromShell(), Web(), Installation()
KINDS: dict[str, Kind] = {kind.code: kind for kind in (BATCH, INTERACTIVE, FROM_SHELL, WEB, INSTALLATION)}
CHOICES = [(code, code.title()) for code in KINDS]
SENT_BY_A_WORKER = [code for code, kind in KINDS.items() if kind.is_sent_by_a_worker]
WITH_A_TERMINAL = [code for code, kind in KINDS.items() if kind.has_terminal]
MADE_BY_THE_PORTAL = [code for code, kind in KINDS.items() if kind.form_route]
