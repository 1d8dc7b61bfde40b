"""The HTML and Markdown reports, made from the store alone."""
