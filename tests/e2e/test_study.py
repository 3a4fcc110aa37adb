"""A whole study in the browser alone, on the centre, whose Slurm kills a job that outgrows its memory."""

import pytest
from playwright.sync_api import expect

from tests.support import centre, lab, needs
from tests.support.browsing import register, submit

TRAIN = """#!/bin/bash
for epoch in 1 2 3; do echo "epoch=$epoch loss=0.$((9 - epoch))"; done
[[ $rate != 0.1 ]] ||
    python3 -c "import time; held = b'x' * 150_000_000; time.sleep(1 if $SLURM_MEM_PER_NODE > 150 else 600)"
echo "accuracy: $(cat data)$score" | tee score.$PORTAL_TASK_INDEX
"""
STEPS = [
    {"name": "prepare", "script": "echo 0. >data"},
    {"name": "train", "script": TRAIN, "sweep": "rate,score\n0.001,71\n0.1,93\n0.01,88", "memory_mb": "100M"},
    {"name": "summary", "script": "sort score.* | tail -n 1 | sed 's/^/best /'"},
]


@pytest.fixture
def on_centre(portal):
    needs.lab("centre")
    portal.import_site(lab.site(stage_root=lab.new_stage_root(), **centre.settings()))
    portal.serve()
    yield
    centre.cancel_jobs()


def as_a_table(figure):
    figure.get_by_text("As a table").click()
    expect(figure.locator("td").first).to_be_visible()
    return [row.split("\t") for row in figure.locator("tr").all_inner_texts()]


@pytest.mark.usefixtures("on_centre")
def test_a_study_from_its_data_to_its_answer(page, portal):
    register(page, portal, lab.ALICE)
    page.get_by_role("link", name="Pipelines").first.click()
    page.get_by_role("link", name="New pipeline").click()
    page.get_by_label("Name").fill("study")
    for number, values in enumerate(STEPS):
        if number:
            page.get_by_role("button", name="Add a step").click()
        step = page.get_by_role("region", name=f"Step {number + 1}")
        step.get_by_label("Made from").select_option(index=1)
        step.get_by_text("Resources and arguments").click()
        for name, value in values.items():
            step.locator(f"[name$=-{name}]").fill(value)
    submit(page)
    expect(page.locator(".node.failed")).to_contain_text("train")
    expect(page.locator(".node.cancelled")).to_contain_text("summary")

    page.get_by_role("link", name="Table and curves").click()
    assert as_a_table(page.locator("figure", has_text="loss"))[:3] == [
        ["Run", "epoch", "loss"],
        ["1", "1", "0.8"],
        ["1", "2", "0.7"],
    ]
    page.get_by_role("link", name="Run again with 200 MB").click()
    expect(page.get_by_label("Tasks")).to_have_value("2")
    expect(page.get_by_label("Then run these again, since they depend on it: summary")).to_be_checked()
    submit(page)
    expect(page.locator(".tasks tbody")).to_contain_text("0.93")

    page.get_by_role("link", name="accuracy").click()
    expect(page.locator(".tasks tbody th")).to_have_text(["2", "3", "1"])
    page.locator("[name=y]").select_option("accuracy")
    page.locator("[name=x]").select_option("rate")
    page.get_by_role("button", name="Show").click()
    plot = page.locator("figure", has_text="accuracy against rate")
    assert as_a_table(plot)[1:] == [["2", "0.1", "0.93"], ["3", "0.01", "0.88"], ["1", "0.001", "0.71"]]
    assert plot.locator("canvas").evaluate("(canvas) => Chart.getChart(canvas).scales.x.type") == "logarithmic"

    page.locator("#pipeline").click()
    expect(page.locator(".node.completed")).to_have_count(3)
    expect(page.locator(".steps")).to_contain_text("best accuracy = 0.93")

    page.get_by_role("link", name="Share", exact=True).click()
    page.locator("main [name=name]").fill(lab.BOB)
    with page.expect_navigation():
        page.locator("main form .btn-primary").first.click()
    page.context.clear_cookies()
    register(page, portal, lab.BOB)
    page.get_by_role("link", name="Shared", exact=True).click()
    page.get_by_role("link", name="study").click()
    page.get_by_role("link", name="train").first.click()
    expect(page.locator(".tasks tbody")).to_contain_text("0.93")
