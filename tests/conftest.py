import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import REPOSITORY, serving, sourcebook, write_tree

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the soak tests at full length")


@pytest.fixture(scope="session", autouse=True)
def _private_library(tmp_path_factory):
    os.environ["SOURCEBOOK_HOME"] = str(tmp_path_factory.mktemp("library"))
    os.environ.pop("SOURCEBOOK_INDEX", None)
    # Migrated bundles go in the cache too, and only the embedding model is worth keeping.
    cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
    os.environ.setdefault("HF_HOME", str(cache / "huggingface"))
    os.environ["XDG_CACHE_HOME"] = os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(
        tmp_path_factory.mktemp("cache")
    )


@pytest.fixture(scope="session")
def long(request):
    return request.config.getoption("--long")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def make_bundle(tmp_path_factory):
    """Builds `{path: content}` as the project `teapot`, and returns the bundle's folder."""
    from sourcebook_indexer import build

    def make(files, **options):
        folder = tmp_path_factory.mktemp("project")
        build(write_tree(folder / "teapot", files), folder / "bundle", **options)
        return folder / "bundle"

    return make


@pytest.fixture(scope="session")
def own_bundle(tmp_path_factory):
    """This repository's manual and source."""
    folder = tmp_path_factory.mktemp("own") / "bundle"
    sourcebook("index", REPOSITORY, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def own_server(own_bundle):
    with serving("--index", own_bundle) as server:
        yield server
