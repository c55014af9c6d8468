from itertools import count
from pathlib import Path

import pytest
from support.browser import BROWSERS
from support.report_page import ReportPage, parsed


@pytest.fixture(scope="session", params=BROWSERS)
def browser(request):
    if not BROWSERS[request.param]:
        pytest.skip(f"{request.param} is not on the PATH")
    with BROWSERS[request.param]() as own:
        yield own


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report, or its file. Every test fails on an error in the console, or on a request."""
    numbers = count()

    def open_page(report, place=""):
        if not isinstance(path := report, Path):
            report.save(path := tmp_path / f"report-{next(numbers)}.html")
        return ReportPage(browser, path, place)

    yield open_page
    assert browser.complaints() == []


@pytest.fixture
def text_of(tmp_path):
    """Writes a report, and gives a function from an element's id to its text."""

    def write(report):
        report.save(tmp_path / "report.html")
        page = parsed(tmp_path / "report.html")
        return lambda name: " ".join(page.get_element_by_id(name).itertext())

    return write
