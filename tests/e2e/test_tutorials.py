"""The researchers' tutorials, word for word, in the demo and at a centre."""

import os

import pytest

from tests.docs.screenshots import TUTORIALS, Newcomer, sign_in, small_centre
from tests.support import lab, needs

ONLY_AT_A_CENTRE = {"Login", "Password", "Sign in", "Register a cluster", "Save"}
# It downloads from PyPI.
NOT_PRESSED = {"Install it for me, and launch"}


def follow(tutorial, page, portal, pictures, is_demo):
    """Returns the labels that the tutorial names and the reader did not meet."""
    first = Newcomer(page, "first-job", pictures)
    sign_in(first, portal, is_demo)
    reader = first if tutorial == "first-job" else Newcomer(page, tutorial, pictures)
    TUTORIALS[tutorial](reader)
    assert reader.pictures_not_taken() == set()
    return reader.labels_not_met()


@pytest.mark.parametrize("tutorial", TUTORIALS)
def test_a_tutorial_works_in_the_demo(tutorial, page, portal, tmp_path):
    if tutorial == "jupyterlab":
        portal.environment["PATH"] += f"{os.pathsep}{needs.apps()}"
    portal.serve("demo")
    assert follow(tutorial, page, portal, tmp_path, is_demo=True) <= ONLY_AT_A_CENTRE | NOT_PRESSED


@pytest.mark.parametrize("tutorial", TUTORIALS)
def test_a_tutorial_works_at_a_centre(tutorial, page, portal, tmp_path):
    with small_centre(portal, lab.new_stage_root()):
        assert follow(tutorial, page, portal, tmp_path, is_demo=False) <= NOT_PRESSED
