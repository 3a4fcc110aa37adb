"""Schemathesis sends valid and invalid requests to every route of the API. No worker runs, so no script does."""

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from accounts import tokens
from clusters.transport.paths import RemotePath
from tests.support import lab
from tests.support.researcher import Researcher

pytestmark = pytest.mark.full  # For its time alone.

PATH_FIELDS = {"path", "paths", "destination"}
schemathesis.serializer.alias("application/offset+octet-stream", "application/octet-stream")


def confined(value):
    if isinstance(value, list):
        return [confined(each) for each in value]
    return f"x{value}".replace("..", "") if isinstance(value, str) else value


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_no_request_gives_a_server_error(lab_cluster, mode):
    alice = Researcher.in_lab(lab.ALICE, lab_cluster())
    alice.user.registrations.update(home=RemotePath(lab.new_folder(lab.ALICE, "/tmp")))
    job, token = alice.submits("true", array="1-2"), tokens.issue(alice.user, "fuzz")[0]
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", get_wsgi_application())
    real = {"cluster": "gpu", "name": "gpu", "id": job["id"], "application": "script"}
    statuses = set()

    def fuzz(operation):
        @given(operation.as_strategy(generation_mode=mode), st.booleans())
        @settings(
            max_examples=15 if operation.body else 4, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
        )
        def send(case, goes_deep):
            if goes_deep:  # Past the first look-up.
                case.path_parameters = {name: real[name] for name in case.path_parameters}
                if isinstance(case.body, dict) and "jobs" in case.path:
                    case.body |= {"cluster": "gpu", "application": "script"}
            if "files" in case.path:  # Never out of the test's own folder.
                if any(parameter.name == "path" for parameter in case.operation.query):
                    case.query = (case.query or {}) | {"path": confined(str((case.query or {}).get("path", "")))}
                if isinstance(case.body, dict):
                    case.body |= {key: confined(case.body[key]) for key in case.body.keys() & PATH_FIELDS}
            status = case.call(headers={"Authorization": f"Bearer {token}"}).status_code
            statuses.add(status)
            assert status < 500

        send()

    for operation in (result.ok() for result in schema.get_all_operations()):
        if operation.label == "DELETE /api/v1/tokens/":  # It would revoke the token that the others need.
            continue
        if mode.is_positive or operation.body or any(operation.iter_parameters()):
            fuzz(operation)
    assert statuses >= {200, 400, 404}
