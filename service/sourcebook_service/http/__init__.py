"""The ASGI application, its REST routes, and the server that runs it."""
