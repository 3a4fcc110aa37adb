"""A run of Snakemake with a failed step."""

from tests.support import workflows
from tests.support.browsing import upload


def take(tour):
    page, application = tour.page, workflows.application("pequena")
    application["workflow"]["submits_jobs"] = False  # Snakemake would ask Slurm about them only after 40 seconds.
    tour.portal.import_site({"clusters": [{"name": "gpu", "applications": [application]}]})
    tour.go("/submit/gpu/snakemake/")
    page.locator("[name=new_files]").set_input_files([upload("Snakefile", workflows.SNAKEFILE), upload("fail-b", "x")])
    tour.fill(name="reads", field_workflow="Snakefile", field_options="--keep-going")
    tour.send(".finish .btn-primary")
    tour.stay_for("workflow-steps")
    page.locator("#workflow pre").wait_for(timeout=120_000)
    tour.audit("workflow with a failed step", once="#resume")
    tour.send("#workflow-jobs")
    tour.audit("jobs of a workflow", once="main table")
