"""A report as files: its Markdown, evidence file, template and name."""
