from playwright.sync_api import expect

SCRIPT = """for n in 1 2; do echo "step=$n loss=0.$n"; done; sleep 0.1
echo "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 1'/>" >a.svg; [ $rate = 1 ]"""


def take(tour):
    page = tour.page
    tour.go("/pipelines/new/")
    tour.fill(**{"name": "study", "steps-0-name": "train", "steps-0-script": SCRIPT, "steps-0-sweep": "rate\n1\n2"})
    tour.send()
    tour.audit("a new pipeline, refused", once=".alert-danger")
    page.locator("[name=steps-0-source]").select_option(label="script (GPU)")
    tour.send()
    tour.audit("a pipeline", once=".node.failed")
    pipeline = page.url
    tour.send(".steps tbody th a")
    job = page.url
    page.goto(f"{job}?x=rate&y=loss&sort=-loss")
    expect(page.locator("figure canvas")).to_have_count(2)
    page.locator("#tick-2").check()
    tour.open_details()
    tour.audit("a sweep's table", once=".picture")
    tour.send(".for-ticked button")
    tour.audit("running tasks again")
    page.goto(f"{job}?tab=results&task=1")
    tour.audit("a task's results", once=".sources")
    page.locator("#patterns summary").click()
    tour.fill(result_patterns="no pattern")
    tour.send("#patterns button")
    tour.audit("a pattern, refused")
    tour.visit(f"/jobs/compare/?jobs={job.split('/')[-2]}&jobs={tour.jobs['failed'].split('/')[-2]}", once=".diff")
    tour.visit("/pipelines/")
    page.goto(pipeline)
    tour.send("#remove")
