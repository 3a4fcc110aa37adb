"""A run of Snakemake with a failed step. The site needs `workflows.application("pequena")`."""

from tests.support import workflows
from tests.support.browsing import upload


def take(tour):
    page = tour.page
    tour.go("/submit/gpu/snakemake/")
    page.locator("[name=new_files]").set_input_files([upload("Snakefile", workflows.SNAKEFILE), upload("fail-b", "x")])
    tour.fill(name="reads", field_workflow="Snakefile", field_options="--executor local --keep-going")
    tour.send(".finish .btn-primary")
    tour.stay_for("workflow-steps")
    page.locator("#workflow pre").wait_for(timeout=120_000)
    tour.audit("workflow with a failed step", once="#resume")
    tour.send("#workflow-jobs")
    tour.audit("jobs of a workflow", once="main table")
