import pytest

from tests.reports.chromium import launched


@pytest.fixture(scope="module")
def browser():
    with launched() as running:
        yield running


@pytest.fixture
def page(browser):
    """A tab, which fails its test on a script error or a request."""
    opened, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    opened.set_default_timeout(10_000)
    opened.on("pageerror", faults.append)
    opened.on("console", faults.append)  # where a breach of the policy is reported
    opened.on("request", lambda r: r.url.endswith("/browse.html") or faults.append(r.url))
    yield opened
    opened.close()
    assert faults == []
