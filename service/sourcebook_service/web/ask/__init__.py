"""Ask: a model on an OpenAI-compatible endpoint answers questions with the built-in tools."""
