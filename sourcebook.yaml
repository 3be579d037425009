name: sourcebook
docs:
  root: corpus
