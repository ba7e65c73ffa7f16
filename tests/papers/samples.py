"""Made-up papers, and a project's files as a test reads them."""

import json
import subprocess
from html import escape

from nightdesk.papers.metadata.paper import Paper

ABSTRACT = (
    "We propose {name}, a method that lets an agent keep short notes between tasks and consult them later. "
    "On a benchmark of 40 puzzles it raises accuracy from 61% to 78%."
)
SECTIONS = {
    "1 Introduction": "Agents forget what they learned as soon as a task ends, and so they repeat their mistakes.",
    "2 Method": "Our method writes one note after each task and retrieves the three most similar notes for the next.",
    "3 Results": "Our method reaches an accuracy of 78% on the benchmark, and outperforms the baseline at 61%.",
    "4 Limitations": "A limitation of our method is that notes are never deleted, which we leave to future work.",
}


def made_up(title, arxiv_id=None, **more):
    known = {"authors": ["Ada Quill", "Bo Marsh"], "year": 2023, "abstract": ABSTRACT.format(name=title[:30])}
    return Paper(title=title, arxiv_id=arxiv_id, **known | more)


def full_text(paper):
    filler = " ".join(f"The same holds in setting {letter} of the study, as we checked." for letter in "ABCDEFGH")
    sections = "".join(
        f'<section class="ltx_section"><h2>{heading}</h2><p>{text}</p><p>{filler}</p></section>'
        for heading, text in SECTIONS.items()
    )
    return (
        f'<html><head><meta charset="utf-8"><title>{escape(paper.title)}</title></head><body>'
        f'<article class="ltx_document"><h1 class="ltx_title ltx_title_document">{escape(paper.title)}</h1>'
        f'<div class="ltx_abstract"><h6>Abstract</h6><p>{escape(paper.abstract)}</p></div>{sections}'
        "</article></body></html>"
    )


def publish(scholar, title, arxiv_id, **more):
    paper = made_up(title, arxiv_id, **more)
    return scholar.add(paper, html=full_text(paper))


def table(*rows):
    """A request table from (title, URL, priority) rows."""
    body = "".join(f"| {title} | 2023 | {url} | {priority} |\n" for title, url, priority in rows)
    return f"| Paper | Year | URL | Priority |\n|---|---|---|---|\n{body}"


class Library:
    def __init__(self, root):
        self.root = root
        self.registry = root / "docs/research/papers.jsonl"
        self.task_file = root / ".openagents/tasks.jsonl"
        self.summaries = root / "docs/research/paper-summaries"

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ask_for(self, *rows):
        return self.write("docs/research/analysis/wanted.md", table(*rows))

    def records(self):
        return _objects(self.registry)

    def statuses(self):
        return [record["status"] for record in self.records()]

    def tasks(self):
        return _objects(self.task_file)

    def rewrite(self, path, **changes):
        """Change every object of a JSON Lines file, as another tool might."""
        self.write(path, "".join(json.dumps(each | changes) + "\n" for each in _objects(path)))

    def summary_names(self):
        return sorted(path.name for path in self.summaries.glob("*.md"))

    def snapshot(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def start_git(self):
        self.git("init", "-q")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.org")


def _objects(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
