"""What `sourcebook index` can be given, with one opener for each kind."""
