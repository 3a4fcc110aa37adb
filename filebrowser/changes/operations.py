"""Copy, move, delete, chmod, compress and extract: checked at once, then done at once if small, else by a worker."""

import re
from collections.abc import Sequence
from datetime import timedelta

from celery import current_app
from django.utils import timezone
from django.utils.translation import gettext as _

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from common.background import wake
from common.problems import Problem
from filebrowser.browse.sizes import measure
from filebrowser.changes import naming, running
from filebrowser.changes.clashes import Clash, free_names
from filebrowser.models import Operation
from filebrowser.paths import ARCHIVE, archive_stem, common_folder, selection, valid_name
from filebrowser.problems import FileProblem, path_named_in
from filebrowser.remote import bash

Action = Operation.Action
SMALL_ENTRIES, SMALL_BYTES = 500, 32 * 2**20
MAX_ACTIVE = 50
KEPT_FOR = timedelta(days=7)
GIVEN_UP_AFTER = timedelta(minutes=10)  # For a small one whose web process has died.
MODE = re.compile(r"[0-7]{3,4}|[ugoa]{0,4}[-+=][rwxXst]{0,6}(,[ugoa]{0,4}[-+=][rwxXst]{0,6}){0,11}")
# Says whether any is on another disk, and whether the folder gives a group or an ACL to what comes into it.
# Only what is real is compared, since links can disguise a folder.
COMPARE = """
cd -P -- "$folder" && disks=$(stat -c %d -- . "${paths[@]}") || exit
for path in "${paths[@]}"; do
    above=$PWD
    while is_folder "$path" && [[ $above == /?* ]]; do
        [[ $path -ef $above ]] && echo inside && exit
        above=${above%/*}
    done
    [[ ${path%/*}/ -ef . ]] && beside=beside
    target=$PWD/${path##*/}
    ((merges)) && is_folder "$target" && [[ $(cd -P -- "${path%/*}/" && pwd)/ == "$target"/* ]] && echo inside && exit
done
[[ -g . || $(ls -ld .) == ??????????+* ]] && shared=shared
echo $beside $shared $(echo "$disks" | sort -u | wc -l)
"""


class Clashing(Problem):
    def __init__(self, folder: RemotePath, names: Sequence[str]) -> None:
        shown = ", ".join(RemotePath(name).display for name in names[:5]) + (", …" if len(names) > 5 else "")
        super().__init__(
            "exists", _("%(folder)s has %(names)s already.") % {"folder": folder.display, "names": shown}, 409
        )


def start(
    registration: Registration,
    action: str,
    paths: Sequence[RemotePath],
    *,
    destination: RemotePath | None = None,
    clash: str = "",
    mode: str = "",
    recursive: bool = False,
) -> Operation:
    """`destination` is the folder to copy or move into, the archive to make, or the new folder to extract into."""
    if registration.operations.filter(state__in=Operation.ACTIVE).count() >= MAX_ACTIVE:
        raise Problem("too_many", _("You have %d operations under way. Wait for some to end.") % MAX_ACTIVE, 429)
    if clash not in ("", *Clash.values):
        raise Problem("invalid", _("Choose among: %s.") % ", ".join(Clash.values))
    paths = selection(paths)
    size = measure(registration, paths, seconds=2, max_entries=SMALL_ENTRIES)
    operation = Operation(registration=registration, action=action, folder=common_folder(paths))
    if action in (Action.DELETE, Action.MOVE):
        _spare_home(registration, paths)
    is_into_shared = False
    if action == Action.CHMOD:
        operation.mode, operation.recursive = _valid_mode(mode, recursive), recursive
    elif action != Action.DELETE:
        paths, is_into_shared = _aim(operation, paths, destination, clash)
    operation.refs = [path.ref for path in paths]

    only_renames = action == Action.MOVE and not operation.is_across_disks and not is_into_shared
    has_few_bytes = size.bytes <= SMALL_BYTES or action in (Action.DELETE, Action.CHMOD)
    is_small = size.complete and has_few_bytes and action != Action.EXTRACT
    is_quick = is_small or (
        (only_renames or (action == Action.CHMOD and not recursive)) and len(paths) <= SMALL_ENTRIES
    )
    if not paths:
        operation.state = Operation.State.DONE
    else:
        operation.next_action_at = timezone.now() + (GIVEN_UP_AFTER if is_quick else timedelta(0))
    operation.save()
    details = {"to": operation.folder.display} if operation.name_refs else {"mode": mode} if mode else {}
    naming.record(registration, action, paths, **details)
    if paths and is_quick:
        running.carry_out(operation)
    elif paths:
        wake_workers(registration.cluster_id)
    return operation


def raise_if_failed(operation: Operation) -> Operation:
    """For a page that says why by itself, so that the tray need not."""
    if operation.state == Operation.State.FAILED:
        operation.row().update(is_dismissed=True)
        raise Problem("failed", running.explain(operation), 409)
    return operation


def cancel(operation: Operation) -> None:
    row = Operation.objects.filter(pk=operation.pk)
    row.filter(state=Operation.State.WAITING).update(state=Operation.State.CANCELLED, next_action_at=None)
    row.filter(state=Operation.State.RUNNING).update(cancel_requested=True)
    operation.refresh_from_db()


def wake_workers(cluster_id: int) -> None:
    wake(current_app.signature("filebrowser.tasks.run_operations", [cluster_id]))


def forget_old() -> None:
    Operation.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).exclude(state__in=Operation.ACTIVE).delete()


def _spare_home(registration: Registration, paths: Sequence[RemotePath]) -> None:
    home = registration.resolve(RemotePath())
    if any(home.is_relative_to(path) for path in paths):
        raise Problem("home", _("The portal does not delete or move your home itself."))


def _valid_mode(mode: str, recursive: bool) -> str:
    if not MODE.fullmatch(mode):
        raise Problem("bad_mode", _("Write permissions as chmod takes them, such as 750 or u+x."))
    if not (recursive and mode.isdecimal()):
        return mode
    # 644 on a whole tree would shut its folders, and 755 would make all its files executable.
    letters = ["r" * (digit >> 2) + "w" * (digit >> 1 & 1) + "X" * bool(digit & 5) for digit in map(int, mode[-3:])]
    special = int(mode.zfill(4)[0])
    for_folders = ",".join(change for bit, change in ((4, "u+s"), (2, "g+s"), (1, "+t")) if special & bit)
    return "u={},g={},o={} {}".format(*letters, for_folders).strip()


def _aim(
    operation: Operation, paths: list[RemotePath], destination: RemotePath | None, clash: str
) -> tuple[list[RemotePath], bool]:
    """Settles the folder and the names of what it makes. Returns the paths that are not skipped, and `is_shared`."""
    action = operation.action
    if action == Action.EXTRACT:
        if len(paths) > 1:
            raise Problem("one_archive", _("Extract one archive at a time."))
        # Always into a new folder, so that nothing that is there can be overwritten or led astray.
        clash = Clash.KEEP_BOTH if destination is None or clash == Clash.KEEP_BOTH else ""
        destination = destination or paths[0].parent / archive_stem(paths[0].name)
    if destination is None:
        raise Problem("no_destination", _("Say where it should go."))
    if action == Action.COMPRESS and not ARCHIVE.search(destination.name):
        raise Problem("bad_name", _("End the archive's name with .zip, .tar.gz or .tar."))
    makes_one = action in (Action.COMPRESS, Action.EXTRACT)
    operation.folder = destination.parent if makes_one else destination
    names = [valid_name(destination.name)] if makes_one else [path.name for path in paths]
    if len(set(names)) < len(names):
        raise Problem("same_name", _("Two of these have the same name, and a folder holds only one."))

    is_beside, is_shared = _compare(operation, paths, merges=action == Action.MOVE and clash == Clash.REPLACE)
    if is_beside and not makes_one and (action == Action.MOVE or clash == Clash.REPLACE):
        raise Problem("same_folder", _("It is in %s already.") % destination.display)
    if free := free_names(operation.registration, operation.folder, names):
        if not clash:
            raise Clashing(operation.folder, list(free))
        if clash == Clash.KEEP_BOTH:
            names = [free.get(name, name) for name in names]
        elif clash == Clash.SKIP and action != Action.COPY:  # A copy still fills in what a folder there lacks.
            paths = [] if makes_one else [path for path in paths if path.name not in free]
            names = [name for name in names if name not in free]
    operation.clash = clash
    operation.name_refs = [RemotePath(name).ref for name in names]
    return paths, is_shared


def _compare(operation: Operation, paths: list[RemotePath], *, merges: bool) -> tuple[bool, bool]:
    """Whether any of them is in the folder already, and whether that is shared by its group or an ACL."""
    folder = operation.folder
    with access.connect(operation.registration) as connection:
        reply = connection.run(bash(folder=folder, paths=paths, merges=merges) + COMPARE)
    if not reply.ok:
        raise FileProblem(path_named_in(reply.error, folder), reply.error)
    words = reply.text.split()
    if "inside" in words:
        raise Problem("into_itself", _("A folder cannot go into itself, or be merged with one that it is in."))
    operation.is_across_disks = words[-1] != "1"
    return "beside" in words, "shared" in words
