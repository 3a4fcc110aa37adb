"""The submit form's uploads, which wait on the cluster."""

import os

from clusters.transport.paths import RemotePath
from tests.support.researcher import folder_of, text_of

FORM = "/submit/gpu/script/"


def hold(researcher, name, content):
    path = RemotePath.from_ref(researcher.post("/clusters/gpu/holding-folder/").json()["ref"]) / name
    assert researcher.put(f"/api/v1/clusters/gpu/files/content/?path={path.ref}", content).status_code == 201
    return path


def submit(researcher, **fields):
    answer = researcher.post(FORM, {"name": "held"} | fields)
    assert answer.status_code == 302, text_of(answer)
    return {"id": answer.url.split("/")[2]}


def test_uploads_move_into_the_job_however_large_and_programs_become_executable(ada):
    script, tool, large = (
        hold(ada, name, text) for name, text in (("job.sh", "./tool"), ("tool", "#!/bin/sh\necho ran"), ("large", ""))
    )
    os.truncate(large, 2**31)
    job = ada.waits_for(
        submit(ada, script_pick=f"path:{script.ref}", file_picks=[f"path:{tool.ref}", f"path:{large.ref}"])
    )
    assert (ada.reads(job), [finding["code"] for finding in job["findings"]]) == ("ran\n", ["no_shebang"])
    assert (folder_of(job) / "large").lstat().st_size == 2**31
    assert not os.access(folder_of(job) / "large", os.X_OK)
    assert os.listdir(script.parent.parent) == []  # noqa: PTH208


def test_uploads_serve_two_waiting_jobs_unchanged_and_their_form_after_going_back_to_it(ada):
    script, given = hold(ada, "job.sh", "cat input; echo changed >input"), hold(ada, "input", "42")
    form = {"script_pick": f"path:{script.ref}", "file_picks": f"path:{given.ref}"}
    jobs = [ada.waits_for(job) for job in [submit(ada, **form), submit(ada, **form)]]
    assert not os.access(given, os.F_OK)
    jobs.append(ada.waits_for(submit(ada, **form)))
    assert [ada.reads(job) for job in jobs] == ["42"] * 3


def test_uploads_of_a_form_that_was_never_sent_go_after_a_week(ada):
    forgotten, waiting, recent = (hold(ada, "input", "") for _ in range(3))
    submit(ada, script="true", file_picks=f"path:{waiting.ref}")
    for path in (forgotten, waiting):
        os.utime(path.parent, (0, 0))
    ada.post("/clusters/gpu/holding-folder/")
    assert [os.access(path, os.F_OK) for path in (forgotten, waiting, recent)] == [False, True, True]
