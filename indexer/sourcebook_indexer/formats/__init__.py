"""One module a format, each turning text into a `Document` whose sections know their lines."""
