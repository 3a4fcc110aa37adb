"""The quick tier needs only Python. Tests with the marker `full` need more, and run with --all or when named."""

import pytest

from tests.support import needs

FULL_FOLDERS = {"campaign", "client", "e2e", "live", "terminals"}
FULL_FIXTURES = {"lab_cluster", "own_key"}


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Add the tests that need the lab, a browser or a server.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        folder = item.path.relative_to(config.rootpath).parts[1]
        if folder in FULL_FOLDERS or FULL_FIXTURES & set(item.fixturenames):
            item.add_marker("full")
    if not config.getoption("--all") and config.args_source is not config.ArgsSource.ARGS:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    needs.are_allowed = item.get_closest_marker("full") is not None
