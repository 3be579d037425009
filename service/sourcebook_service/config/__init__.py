"""Configuration: loading, expansion, redaction, schemas and the jq child."""
