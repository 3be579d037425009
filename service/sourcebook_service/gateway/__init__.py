"""Other MCP servers, whose tools are offered beside the built-in ones."""
