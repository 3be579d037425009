"""One call answered from several projects. A path then starts with its project, and opens as written."""
