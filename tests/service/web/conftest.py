import os

import pytest

from tests.browser import CHROMIUM, chromium, firefox
from tests.chat_endpoint import chat_endpoint
from tests.service.web.kettle import CONFIG, FILES, MODEL_KEY
from tests.support import serving, write_tree


@pytest.fixture(scope="session")
def kettle_bundle(make_bundle):
    return make_bundle(FILES, version="1.0")


@pytest.fixture(scope="session")
def model():
    with chat_endpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def site(kettle_bundle, model, tmp_path_factory):
    """An open server whose Ask talks to `model`."""
    folder = write_tree(tmp_path_factory.mktemp("site"), {"live.yaml": CONFIG.format(model.url, MODEL_KEY)})
    with serving("--index", kettle_bundle, "--config", folder / "live.yaml") as server:
        yield server
        assert "Traceback" not in server.log


@pytest.fixture(scope="module")
def browser():
    in_firefox = os.environ.get("TEST_BROWSER") == "firefox"
    if not (CHROMIUM or in_firefox):
        pytest.skip("the Help page's browser tests need chromium on PATH")
    with firefox() if in_firefox else chromium() as running:
        yield running


@pytest.fixture
def page(browser, site):
    """A fresh tab. The test fails if a script throws, the policy is broken, or another host is called."""
    context = browser.new_context(base_url=site.url)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message))
    page.on("request", lambda request: "//127.0.0.1:" not in request.url and faults.append(request))
    yield page
    context.close()
    assert not faults
