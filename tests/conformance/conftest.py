from tests.service.mcp.conftest import server, teapot

__all__ = ["server", "teapot"]
