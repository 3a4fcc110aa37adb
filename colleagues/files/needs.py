"""The places that a share's reader has to reach."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from clusters.transport.connection import Connection
from clusters.transport.paths import RemotePath
from colleagues import lending, runs
from colleagues.files import remote
from colleagues.files.acls import PASS, READ
from colleagues.models import Share
from jobs.models import Job

OWN_FOLDER = ".portal"


@dataclass(frozen=True)
class Needs:
    """All are real paths."""

    targets: Collection[RemotePath]  # Files, and folders with what they hold.
    way: Collection[RemotePath]  # The folders that lead to them.
    left_out: Collection[RemotePath]  # Folders that hold more than what is shared.

    def rights_at(self, path: RemotePath) -> int:
        is_inside = path in self.targets or any(folder in self.targets for folder in path.parents)
        return READ | PASS if is_inside else PASS if path in self.way else 0


def places_of(share: Share) -> set[RemotePath]:
    """By their names, without asking the cluster."""
    jobs = [job for job in runs.all_jobs(share) if job.directory]
    folders = set(_staged(jobs).values())
    outputs = {path for job in jobs for path in runs.all_outputs(job) if folders.isdisjoint(path.parents)}
    picked = set(lending.picked_files(share.template)) if share.template else set()
    home = share.registration.resolve(RemotePath())
    return (folders | outputs | picked) - {home, *home.parents}


def of(share: Share, connection: Connection) -> Needs:
    home, jobs = share.registration.resolve(RemotePath()), [job for job in runs.all_jobs(share) if job.directory]
    # A folder that was deleted may have left its name to another job.
    staged = _staged(jobs)
    folders = {staged[control] for control in remote.read(connection, staged)}
    crowded = folders & runs.folders_with_other_jobs(share)
    in_place = {job.directory for job in jobs} - set(staged.values()) | crowded
    folders -= crowded
    outputs = {
        path
        for job in jobs
        if job.directory in folders or job.directory in in_place
        for path in runs.all_outputs(job)
        if folders.isdisjoint(path.parents)
    }
    picked = set(lending.picked_files(share.template)) if share.template else set()
    named = folders | outputs | picked
    real = remote.real_paths(connection, {home, *named, *(folder for path in named for folder in path.parents)})
    found = remote.read(connection, {real[path] for path in named})
    whole_homes = {real[home], *real[home].parents}
    kept = [
        path
        for path in named
        if real[path] in found
        and real[path] not in whole_homes
        and OWN_FOLDER not in real[path].parts
        and not (path in outputs and found[real[path]].is_folder)
    ]
    # Through a link, one passes the folders above both its name and its target.
    passed = {real[folder] for path in kept for folder in path.parents}
    way = passed | {folder for path in (*passed, *(real[path] for path in kept)) for folder in path.parents}
    return Needs({real[path] for path in kept}, way, in_place | {path for path in picked if real[path] in whole_homes})


def _staged(jobs: Iterable[Job]) -> dict[RemotePath, RemotePath]:
    """The folders that were made for them, by their control folders."""
    return {job.control_folder: job.directory for job in jobs if job.behaviour.has_wrapper and not job.in_place}
