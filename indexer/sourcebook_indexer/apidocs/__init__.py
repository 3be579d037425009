"""API reference made from Python source, which is read and never imported."""
