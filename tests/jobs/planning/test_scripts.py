"""Scripts as people write them, through `POST jobs/check/`."""

import re

import pytest

from tests.support.recordings import corpus
from tests.support.researcher import upload

CASES = corpus()


@pytest.mark.parametrize("name", CASES)
def test_a_script_is_read_as_its_scheduler_reads_it(ada, cluster, name):
    case = CASES[name]
    cluster.scheduler = case["scheduler"]
    cluster.save()
    cluster.queues.update(max_walltime_seconds=None)

    check = ada.checks(script_file=upload("job.sh", case["content"]))

    levels = {finding["level"] for finding in check["findings"]}
    assert check["ok"] == (case["advice"] != "refuse")
    if case["advice"] == "refuse":
        line = int(re.search(r"\(line (\d+)\)$", case["form"])[1])
        assert {finding["line"] for finding in check["findings"] if finding["level"] == "refuse"} == {line}
    else:
        assert check["directives"] == case["request"]
        assert levels == {case["advice"]} - {"none"}


def test_directives_of_another_scheduler_get_a_warning(ada, cluster):
    cluster.scheduler = "oar"
    cluster.save()
    [finding] = ada.checks("#!/bin/sh\n#SBATCH -n 4\n#SBATCH -t 5\ntrue")["findings"]
    assert (finding["level"], finding["line"]) == ("warn", 2)
    assert finding["message"] == "#SBATCH lines are meant for another scheduler, and OAR ignores them."
