import pytest

from tests.service.mcp.teapot import FILES
from tests.support import serving


@pytest.fixture(scope="session")
def teapot(make_bundle):
    return make_bundle(FILES, version="1.2")


@pytest.fixture(scope="session")
def server(teapot):
    with serving("--index", teapot) as server:
        yield server
