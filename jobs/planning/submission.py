"""What a user hands in, from the form or the API."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from accounts.models import User
from clusters.models import Application
from clusters.schedulers.request import Request
from clusters.transport.paths import RemotePath
from jobs import kinds
from jobs.models import Job, Upload
from jobs.options import Options
from jobs.sweeps.sweep import Sweep

MAX_INPUTS = 5000
MAX_CONTINUATIONS = 100


@dataclass(frozen=True)
class Submission:
    user: User
    application: Application
    asked: Request = field(default_factory=Request)
    extra_directives: str = ""
    # The script is exactly one of these three.
    script_text: str = ""
    script_text_name: str = ""  # If it had one before it was edited.
    script_file: UploadedFile | Upload | None = None
    script_path: RemotePath | None = None
    files: Sequence[UploadedFile | Upload] = ()
    file_paths: Sequence[RemotePath] = ()
    earlier_uploads: Collection[object] = ()  # Those of `file_paths` that are an earlier job's uploads.
    after: Sequence[Job] = ()
    after_any: Sequence[Job] = ()
    workdir: RemotePath | None = None
    workdir_of: Job | None = None
    is_a_step: bool = False  # Of a pipeline, whose folder it will share.
    folder_name: str = ""  # For a new folder, if that is not to have the job's.
    options: Options = field(default_factory=Options)
    result_patterns: Sequence[str] = ()
    tags: Sequence[str] = ()
    note: str = ""
    field_values: Mapping[str, Any] = field(default_factory=dict)
    sweep: Sweep | None = None
    continuations: int = 0
    kind: kinds.Kind = kinds.BATCH
    opens: RemotePath | None = None  # The file that a session shows at first.
    previous: Job | None = None  # If it goes on from that job.
    takes_place_of_waiting: Sequence[Job] = ()  # Those of that job's chain that are to be cancelled for it.

    @property
    def script_name(self) -> str | None:
        if self.script_file is not None:
            return self.script_file.name
        return self.script_path.name if self.script_path else self.script_text_name or None

    @property
    def input_names(self) -> list[str]:
        return [file.name or "" for file in self.files] + [path.name for path in self.file_paths]
