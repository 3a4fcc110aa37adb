"""Sharing and asking for help. An owner can open a reader's pages too, so one user is enough."""

from tests.support import lab


def take(tour):
    tour.go(tour.jobs["array"])
    tour.send("#share")
    tour.fill(name="nobody-at-all")
    tour.send()
    tour.audit("share, with an error", once=".is-invalid")
    tour.fill(name=lab.BOB)
    tour.send()
    tour.audit("a share's files", once="#files .paths")
    tour.send("#preview-share")
    tour.stay_for("shared-pictures")
    tour.audit("a shared array", once="table.tasks")
    tour.visit("/shared/?by=me", once="table")
    tour.send("td form button")

    tour.visit(f"{tour.jobs['failed']}help/", once="pre")
    tour.fill(message="Why did it fail?")
    tour.send()
    tour.audit("a request for help", once="#withdraw")
