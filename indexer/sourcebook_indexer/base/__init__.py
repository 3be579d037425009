"""What every other layer stands on: errors, text, secrets and child processes."""
