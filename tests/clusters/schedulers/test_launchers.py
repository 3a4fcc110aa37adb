import pytest

from clusters.schedulers.direct import Direct
from clusters.schedulers.reading import read_script

CALLS = [
    "mpirun ./a",
    "/usr/bin/time -v mpirun -np 4 ./a",
    "apptainer exec x.sif mpirun a",
    "if ! mpirun ./a; then exit 1; fi",
    "echo start && $HOME/bin/mpirun ./a",
    "${LAUNCH:-mpirun} ./a",
    "MPI=mpirun",
    'subprocess.run(["mpirun", "./a"])',
]
MENTIONS = ["./a  # no mpirun needed", "echo no mpirun here", "which mpirun", '"""Run it without mpirun, on a node."""']


@pytest.mark.parametrize("line", CALLS + MENTIONS)
def test_a_launcher_counts_where_it_is_called_and_not_where_it_is_mentioned(line):
    assert read_script(line.encode(), Direct()).launchers == ({"mpirun"} if line in CALLS else set())
