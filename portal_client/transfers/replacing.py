"""Gives a file the content of a whole draft. It keeps its owner, group, mode, ACL, attributes and hard links."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path


def replace_content(draft: Path, file: Path) -> None:
    """A rename is best, since nobody ever reads half a file. A link is itself replaced, never its file."""
    is_link = file.is_symlink()
    if ((is_link or file.stat().st_nlink == 1) and _copy_attributes(file, draft)) or is_link:
        draft.replace(file)
    else:
        _write_into(draft, file)
        draft.unlink()


def _copy_attributes(file: Path, draft: Path) -> bool:
    """Whether all could be copied. Only on Linux can Python read an ACL, as an extended attribute."""
    if sys.platform != "linux":
        return False
    status = file.stat()
    try:
        os.chown(draft, status.st_uid, status.st_gid)
        wanted, present = _attributes(file), _attributes(draft)
        for name in present.keys() - wanted.keys():  # Such as the folder's default ACL.
            os.removexattr(draft, name)
        for name, value in wanted.items() - present.items():
            os.setxattr(draft, name, value)
        draft.chmod(status.st_mode & 0o777)
    except OSError:
        return False
    return True


def _attributes(file: Path) -> dict[str, bytes]:
    return {name: os.getxattr(file, name) for name in os.listxattr(file)}


def _write_into(draft: Path, file: Path) -> None:
    """The file grows first, so that a full disk shows while all of the old bytes are still there."""
    old, new = file.stat(), draft.stat()
    with draft.open("rb") as source:
        try:
            with file.open("ab") as target:
                source.seek(old.st_size)
                shutil.copyfileobj(source, target)
        except BaseException:
            os.truncate(file, old.st_size)
            _date(file, old)
            raise
        try:
            with file.open("r+b") as target:
                source.seek(0)
                shutil.copyfileobj(source, target)
                target.truncate()
        except BaseException:
            _date(file, old)  # Or the next run would keep half a file, as the newer one.
            raise
    _date(file, new)


def _date(file: Path, like: os.stat_result) -> None:
    with suppress(PermissionError):  # Only its owner may.
        os.utime(file, ns=(like.st_atime_ns, like.st_mtime_ns))
