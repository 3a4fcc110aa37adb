"""Against a real Lmod, whose modules appear only once their compiler and MPI are loaded."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.full

LMOD = Path("/opt/lmod-for-tests/usr/share/lmod/lmod/init/bash")
MODULES = {
    "Core/gcc/12.3": "family('compiler') opens('gcc12')",
    "Core/gcc/13.2": "family('compiler') opens('gcc13')",
    "Core/intel/2024": "family('compiler') opens('intel')",
    "Core/foss/2023": "depends_on('gcc/12.3', 'openmpi/4.1')",
    "Core/python/3.11": "",
    "Core/tool/1": "prereq('python')",
    "gcc12/gsl/2.7": "",
    "intel/gsl/2.7": "",
    "gcc12/openmpi/4.1": "opens('gcc12-openmpi')",
    "gcc12-openmpi/gromacs/2024": "",
}


@pytest.fixture(autouse=True)
def lmod(home):
    if not LMOD.exists():
        pytest.skip("needs Lmod: as root on Debian 12, run `tests/support/unpack-lmod`")
    for name, body in MODULES.items():
        file = home / f"modules/{name}.lua"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"local function opens(name) prepend_path('MODULEPATH', '{home}/modules/' .. name) end {body}")
    with (home / ".bash_profile").open("a") as profile:
        profile.write(f". {LMOD}\nexport MODULEPATH={home}/modules/Core\n")


def warnings(researcher, lines):
    findings = researcher.checks(f"#!/bin/bash\n{lines}\n", dry_run=True)["findings"]
    return [(each["line"], each["message"]) for each in findings if "module" in each["code"]]


@pytest.mark.parametrize(
    ("lines", "line", "first"),
    [
        ("module load gromacs/2024", 2, "gcc/12.3 openmpi/4.1"),
        ("ml gsl\nml intel", 2, "gcc/12.3 (or else: intel/2024)"),
        ("module load gcc\nmodule load openmpi", 3, "gcc/12.3"),
        ("module load foss\nmodule purge\nmodule load openmpi/4.1", 4, "gcc/12.3"),
        ("module load tool", 2, "python"),
    ],
)
def test_check_says_what_to_load_first(ada, lines, line, first):
    ((at, message),) = warnings(ada, lines)
    assert (at, message.partition("write: module load ")[2]) == (line, first)


@pytest.mark.parametrize(
    "lines",
    [
        "module load gcc/12.3 openmpi gromacs",
        "module load foss\nml gromacs",
        "if module load intel 2>/dev/null; then module load gsl; fi",
        "module load gcc\nmodule swap gcc intel\nmodule load gsl",
        'module load "$COMPILER" gsl',
        "source ~/compilers.sh\nmodule load gsl",
    ],
)
def test_check_is_silent_if_the_script_loads_it_or_may(ada, lines):
    assert warnings(ada, lines) == []


def test_check_counts_the_prologue_and_the_set_up_lines_and_runs_nothing_else_of_them(ada, cluster, home):
    assert warnings(ada, "module load gromacs")
    cluster.job_prologue = "module load gcc/12.3"
    cluster.save()
    lines = {"setup_lines": f"touch {home}/ran; module load openmpi"}
    ada.put("/api/v1/clusters/gpu/setup-lines/", lines, "application/json")
    assert warnings(ada, f"touch {home}/ran\nmodule load gromacs") == []
    assert not (home / "ran").exists()


def test_job_that_failed_for_it_is_explained(ada):
    diagnosis = ada.runs("#!/bin/bash\nmodule load gromacs/2024\ngmx_mpi mdrun")["diagnosis"]
    assert "“gromacs/2024” needs another one" in diagnosis["message"]
