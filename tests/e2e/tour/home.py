"""Home, the budget, and an application's resources."""


def take(tour):
    tour.visit("/", once="#ended .badge")
    tour.stay_for("home-queues", "cluster-budget")
    tour.send("#seen")
    tour.visit("/budget/", once=".gauges h3")
    tour.go("/submit/gpu/mpi/")
    tour.page.locator("#resources > summary").click()
    tour.audit("an application's resources", once=".remote .listing")
