"""Queue files for tests."""

from nightdesk.decoding import decode
from nightdesk.queuefile.parser import parse_queue


def queue_text(*queued, budget="$5.00", completed=(), failed=()):
    sections = {"Queued": queued, "Completed": completed, "Failed": failed}
    body = "".join(f"\n## {name}\n" + "".join(f"{line}\n" for line in lines) for name, lines in sections.items())
    return f"# Research Queue\n\nbudget: {budget}\n{body}"


def waiting(question, mode="quick"):
    return f'- [ ] --{mode} "{question}"'


def save(root, content):
    path = root / "reports" / "queue.md"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def parsed(content):
    return parse_queue(decode(content.encode() if isinstance(content, str) else content))


def questions(root, section="Queued"):
    return [item.question for item in parsed((root / "reports" / "queue.md").read_bytes()).items(section)]
