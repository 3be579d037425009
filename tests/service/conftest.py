import pytest

from sourcebook_indexer.library.projects import Projects
from sourcebook_service.settings import live as live_module
from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.tools.config.effective import ConfigArguments, config_tool
from sourcebook_service.tools.tool import Context


@pytest.fixture(autouse=True)
def _no_wait_for_editors(monkeypatch):
    monkeypatch.setattr(live_module, "SETTLE_SECONDS", 0)


@pytest.fixture(scope="session")
def configured(tmp_path_factory):
    """A `LiveConfig` on a new file with the given content."""

    def make(content, **options):
        path = tmp_path_factory.mktemp("config") / "settings.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return LiveConfig(path, **{"loopback": True} | options)

    return make


@pytest.fixture(scope="session")
def asking():
    """A function from a query to the text of `config__get_config`."""

    def make(live, bundles=(), **context):
        tool, context = config_tool(live), Context(projects=Projects(bundles), **context)
        return lambda query="": tool.render(tool.run(context, ConfigArguments(query=query)))

    return make


@pytest.fixture(scope="session")
def application(tmp_path_factory, configured, asking):
    """The same, for an `appConfig` file with the given content."""

    def make(content, name="app.yaml", **options):
        path = tmp_path_factory.mktemp("application") / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return asking(configured(f"appConfig: {path}\n"), **options)

    return make
