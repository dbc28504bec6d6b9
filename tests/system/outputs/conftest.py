"""Fixtures for the tests of the viewer."""

import pytest
from support import jitstack
from support.browser import Browser, Page
from support.profiles import write_shop


@pytest.fixture(scope="session")
def browser():
    with Browser() as running:
        yield running


@pytest.fixture
def view(browser, folder):
    """Opens the page that a command writes."""
    with Page(browser) as page:
        def open_page(*command, fragment=""):
            jitstack(*command, "-o", "p.html", cwd=folder)
            return page.open(folder / "p.html", fragment)

        yield open_page


@pytest.fixture
def page(view, folder):
    return view("convert", write_shop(folder))
