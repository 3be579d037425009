"""The tools, one module a provider. MCP, REST, the CLI and the Help page all run these declarations."""
