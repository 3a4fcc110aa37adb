"""Why a file could not be read or written, in words."""

from django.utils.translation import gettext_lazy as _

from accounts.problems import Problem
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply

# By code: what the core utilities say under LC_ALL=C, the HTTP status, and the sentence.
CAUSES = {
    "quota_exceeded": ("quota exceeded", 507, _("Your disk quota is exceeded at %(path)s.")),
    "no_space": ("No space left", 507, _("There is no space left on the disk at %(path)s.")),
    "permission_denied": ("Permission denied", 403, _("Permission denied: %(path)s.")),
    "read_only": ("Read-only file system", 403, _("%(path)s is on a read-only disk.")),
    "not_found": ("No such file", 404, _("%(path)s does not exist.")),
    "not_a_folder": ("Not a directory", 400, _("%(path)s is not a folder, or leads through a file.")),
    "not_a_file": ("Not a regular file", 400, _("%(path)s is not an ordinary file.")),
    "link_loop": ("Too many levels", 400, _("%(path)s is a link that leads in a circle.")),
    "name_too_long": ("File name too long", 400, _("The name %(path)s is too long.")),
    "exists": ("File exists", 409, _("%(path)s exists already.")),
    "incomplete": ("Incomplete upload", 400, _("The upload was cut short, so %(path)s was not written.")),
}
OTHER = _("%(path)s could not be used. The cluster said: %(detail)s")


def cause_in(message: str) -> str:
    # Only what follows a colon is the system's: a file's own name can hold any of these words.
    endings = [line.rpartition(": ")[2] for line in message.splitlines()]
    return next((code for code, (words, *_rest) in CAUSES.items() if any(words in end for end in endings)), "other")


class FileProblem(Problem):
    def __init__(self, path: RemotePath, message: str) -> None:
        self.said = message
        code = cause_in(message)
        status, sentence = CAUSES[code][1:] if code in CAUSES else (400, OTHER)
        super().__init__(code, sentence % {"path": path.display, "detail": message[-500:]}, status)


def checked(reply: Reply, path: RemotePath) -> Reply:
    if not reply.ok:
        raise FileProblem(path, reply.error)
    return reply
