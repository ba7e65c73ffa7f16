"""What a web report is called."""

from datetime import datetime

from nightdesk.text import slug


def report_name(question: str, now: datetime, index: int = 1) -> str:
    """`index` is the question's position in its run, from 1."""
    return f"{slug(question, 50, '_', 'question')}_{now:%Y-%m-%d_%H%M%S}_{index:06d}.md"
