import pytest

from tests.support.researcher import Researcher, upload
from tests.support.workflows import progress
from tests.workflows.test_nextflow import STAND_IN


@pytest.fixture
def ivo(cluster, home):
    """Nothing is shared with him."""
    return Researcher.local("ivo", cluster, home)


@pytest.fixture
def failed_workflow(ada, cluster, home):
    (home / "nextflow").write_text(STAND_IN)
    (home / "nextflow").chmod(0o755)
    application = cluster.applications.create(name="nf", workflow_engine="nextflow", workflow_setup="PATH=~:$PATH")
    application.queues.set(cluster.queues.all())
    fields = """{"workflow": "main.nf", "config": "reads=a.fq"}"""
    job = ada.submits(application="nf", files=[upload("main.nf", "workflow {}")], fields=fields)
    progress(ada, job)
    return job
