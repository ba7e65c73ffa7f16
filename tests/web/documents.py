"""Sources for the tests of web research."""

import asyncio

from nightdesk.text import digest
from tests.support.web import page

QUESTION = "How do SQLite and DuckDB differ on concurrent writes?"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def many_pages(count, paragraphs=3, words=14):
    """Pages about write locks, no two of them alike."""

    def paragraph(*place):
        made_up = ["w" + digest(str(place), str(number), length=6) for number in range(words)]
        return f"Write locks involve {' '.join(made_up)}."

    return {f"/page-{n}": page(f"Study {n}", *(paragraph(n, m) for m in range(paragraphs))) for n in range(count)}


def search(corpus, query):
    return asyncio.run(corpus.search(query))


def use(corpus, name, **arguments):
    tool = next(tool for tool in corpus.tools() if tool.name == name)
    return asyncio.run(tool.run(tool.arguments(**arguments)))


def names(reading):
    return {passage.locator.source.rpartition("/")[2] for passage in reading.passages}
