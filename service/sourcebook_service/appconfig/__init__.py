"""The documented application's configuration: its schema, redaction and jq queries."""
