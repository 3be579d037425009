"""HTML pages, and the HTML that Markdown pages contain."""
