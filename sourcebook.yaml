name: sourcebook
docs:
  root: corpus
  # The modules are internal, so their docstrings would only crowd the manual.
  exclude: ["*.py"]
