"""The script runs in bash, with stand-ins that print what each file system's own command does.

No kernel that the tests run on has quotas, and none has Lustre, GPFS or BeeGFS.
"""

import os
import subprocess

import pytest

from budgets import disks
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply

KB = 1024
GPFS_HEADER = (
    "mmlsquota::HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:blockUsage:blockQuota:blockLimit:"
    "blockInDoubt:blockGrace:filesUsage:filesQuota:filesLimit:filesInDoubt:filesGrace:remarks:fid:filesetname:"
)
SYSTEMS = {
    "nfs4": (
        {
            "quota": """[ "$3" = -u ] || exit 0
echo 'Disk quotas for user ada (uid 1000): '
echo '     Filesystem  blocks   quota   limit   grace   files   quota   limit   grace'
echo 'nas:/export/home 2    1200*   1000    2000 1798848000      12       0       0       0'; exit 1"""
        },
        [("user", "bytes", 1200 * KB, 1000 * KB, 0)],
    ),
    "lustre": (
        {
            "lfs": """case "$1 $3" in
'project '/*) echo "   77 P $3" ;;
*-u) printf '/a/long/mount/point\\n   [400]       0    1000       -      90*     80     100 6d23h59m\\n'
    echo 'uid 1000 is using default block quota setting' ;;
*-g) echo '   /lustre     900       0       0       -     300       0       0       -' ;;
*-p) [ "$4" = 77 ] && echo '   /lustre     500    2000    3000       -     100       0       0       -' ;;
esac"""
        },
        [
            ("user", "bytes", 400 * KB, 1000 * KB, 600 * KB),
            ("user", "files", 90, 80, 0),
            ("project", "bytes", 500 * KB, 2000 * KB, 1500 * KB),
        ],
    ),
    "gpfs": (
        {
            "mmlsattr": "echo 'storage pool name:    system'; echo 'fileset name:         home'",
            "mmlsquota": f"""echo {GPFS_HEADER}; [ "$2 $4" = '-u disk1' ] || exit
echo 'mmlsquota:user:0:1:::disk1:USR:1000:ada:5:50:60:0:none:1:0:0:0:none::2:scratch:'
echo 'mmlsquota:user:0:1:::disk1:USR:1000:ada:300:1000:1100:0:none:7:0:0:0:none::1:home:'""",
        },
        [("user", "bytes", 300 * KB, 1000 * KB, 700 * KB)],
    ),
    "beegfs": (
        {
            "beegfs-ctl": """echo name,id,size,hard,files,hard
[ "$4" = --uid ] && echo ada,1000,4096,unlimited,3,unlimited || echo physics,50,4096,10000,3,unlimited"""
        },
        [("group", "bytes", 4096, 10000, 5904)],
    ),
    "ext4": ({"quota": "exit 127"}, []),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_quotas_are_read_for_a_folder_that_is_yet_to_be_made(system, tmp_path):
    programs, expected = SYSTEMS[system]
    space = f"echo Filesystem Type 1024-blocks; echo /dev/disk1 {system} 9000 1000 8000 12% /my disk"
    for name, text in (programs | {"df": space}).items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    folder = RemotePath(tmp_path / "it's $new/stage")
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-s"], input=disks.command(folder).encode(), env=environment, capture_output=True)

    disk = disks.parse(Reply(done.returncode, done.stdout, done.stderr), "stage", folder)
    assert [(each.holder, each.unit, each.used, each.limit, each.left) for each in disk.quotas] == expected
    assert (disk.mount, disk.file_system_free_bytes) == ("/my disk", 8000 * KB)
