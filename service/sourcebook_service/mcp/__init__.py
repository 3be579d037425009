"""The Model Context Protocol: one stateless dispatcher, and its HTTP and stdio transports."""
