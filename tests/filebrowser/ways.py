"""The ways in which a file gets to the cluster, and what a test needs to see of its rights."""

import io
import shutil
import subprocess
import tarfile

import pytest

from tests.filebrowser.test_uploads import begin, patch, put_tar


def by_put(files, name, data):
    return files.put(name, data, "&overwrite=true")


def by_tus(files, name, data):
    begun = begin(files, name, len(data), "&overwrite=true")
    return patch(files, begun["Location"], 0, data) if begun.status_code == 201 else begun


def by_tar(files, name, data):
    """With the modes that the page gives."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size, member.mode = len(data), 0o666
        archive.addfile(member, io.BytesIO(data))
    return put_tar(files, content.getvalue(), "&overwrite=true")


UPLOADS = [by_put, by_tus, by_tar]


def _acl_tool(*words):
    if not shutil.which(words[0]):
        pytest.skip("needs setfacl and getfacl: `apt-get install acl`")
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def set_acl(path, entries):
    _acl_tool("setfacl", "-m", entries, path)


def acl_of(path):
    return set(_acl_tool("getfacl", "-cEp", path).split())


def mode_of(path):
    return path.stat().st_mode & 0o7777
