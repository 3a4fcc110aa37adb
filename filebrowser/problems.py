"""Why a file could not be read or written, in words."""

import re

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.formats import number_format
from django.utils.translation import gettext_lazy as _

from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply
from common.problems import Problem

# By code: what the core utilities or our scripts say under LC_ALL=C, the HTTP status, and the sentence.
CAUSES = {
    "partly_replaced": ("Partly replaced", 507, _("The disk failed in the middle of %(path)s. Write it again.")),
    "quota_exceeded": ("quota exceeded", 507, _("Disk quota exceeded at %(path)s.")),
    # tar and unzip give up at a short write, without trying again to learn its cause.
    "no_space": (r"No space left|Wrote only \d+ of|disk full\?", 507, _("No space left on the disk at %(path)s.")),
    "permission_denied": ("Permission denied|Operation not permitted", 403, _("Permission denied: %(path)s.")),
    "read_only": ("Read-only file system", 403, _("%(path)s is on a read-only disk.")),
    "unsafe_archive": (r"contains '\.\.'", 400, _("%(path)s has names that lead out of its folder, so it is refused.")),
    "not_found": ("No such file", 404, _("%(path)s does not exist.")),
    "not_a_folder": ("Not a directory", 400, _("%(path)s is not a folder, or leads through a file.")),
    "not_a_file": ("Not a regular file", 400, _("%(path)s is not an ordinary file.")),
    "is_a_folder": ("Is a directory", 400, _("%(path)s is a folder. Give the path of a file.")),
    "same_file": ("are the same file", 409, _("A link cannot replace the file that it leads to, at %(path)s.")),
    "left_behind": (
        "Left behind",
        409,
        _("All was copied, but what has changed since, or could not be removed, is still in %(path)s."),
    ),
    "link_loop": ("Too many levels", 400, _("%(path)s is a link that leads in a circle.")),
    "name_too_long": ("File name too long", 400, _("The name %(path)s is too long.")),
    "exists": ("File exists", 409, _("%(path)s exists already.")),
    "file_and_folder": ("File and folder", 409, _("A file and a folder cannot replace each other, at %(path)s.")),
    "changed": ("Changed meanwhile", 412, _("%(path)s has changed on the cluster since you opened it.")),
    "incomplete": ("Incomplete upload", 400, _("The upload was cut short, so %(path)s was not written.")),
    "wrong_offset": ("Wrong offset", 409, _("The upload of %(path)s is at another offset. Ask for it, then go on.")),
    "not_an_archive": (
        "Not an archive|not look like a tar|Unexpected EOF|[bB]ad CRC|invalid (compressed|block|code|dist|stored)",
        400,
        _("%(path)s is not a whole zip or tar archive."),
    ),
    "encrypted": ("Needs a password", 400, _("%(path)s needs a password, so it has to be extracted in a shell.")),
    "unknown_compression": (
        "Unknown compression",
        400,
        _("%(path)s is compressed in a way that the cluster's unzip cannot read. Use tar, or a zip with Deflate."),
    ),
    "garbled_names": (
        "Garbled names",
        400,
        _("The cluster's unzip would spoil the accents in the names of %(path)s. Upload the folder itself, or a tar."),
    ),
    "no_zip": ("Needs (un)?zip", 400, _("The cluster lacks zip and unzip, which %(path)s needs. Use tar.")),
    "too_many_entries": (
        "Too many entries",
        413,
        _("An archive may hold %(entries)s files and folders (PORTAL_MAX_ARCHIVE_ENTRIES), and %(path)s has more."),
    ),
    "too_many_bytes": (
        "Too many bytes",
        413,
        _("An archive may hold %(size)s (PORTAL_MAX_ARCHIVE_MB), and %(path)s has more."),
    ),
}
OTHER = _("%(path)s could not be used. The cluster said: %(detail)s")


def cause_in(message: str) -> str:
    # Only what follows a colon is the system's: a file's own name can hold any of these words.
    endings = "\n".join(line.rpartition(": ")[2] for line in message.splitlines())
    return next((code for code, (words, *_rest) in CAUSES.items() if re.search(words, endings)), "other")


class FileProblem(Problem):
    def __init__(self, path: RemotePath, message: str) -> None:
        self.said = message
        code = cause_in(message)
        status, sentence = CAUSES[code][1:] if code in CAUSES else (400, OTHER)
        limits = {
            "entries": number_format(settings.MAX_ARCHIVE_ENTRIES, force_grouping=True),
            "size": filesizeformat(settings.MAX_ARCHIVE_BYTES),
        }
        super().__init__(code, sentence % {"path": path.display, "detail": message[-500:], **limits}, status)


def checked(reply: Reply, path: RemotePath) -> Reply:
    if not reply.ok:
        raise FileProblem(path, reply.error)
    return reply


def path_named_in(message: str, otherwise: RemotePath) -> RemotePath:
    """The first file that a tool complains of, unless that is only a draft or is spelt with escapes."""
    found = re.search(r"'(/[^'\\]*)'[: ]", message)
    return RemotePath(found[1]) if found and ".hpcportal-" not in found[1] else otherwise
