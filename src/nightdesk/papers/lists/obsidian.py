"""Turns Obsidian's links, tags, comments and task marks into the plain Markdown that the other readers know."""

import re

from nightdesk.papers.lists.requests import read_priority

_COMMENT = re.compile(r"%%.{0,100000}?%%", re.DOTALL)
_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,500})\]\](?![(\[])")
_ITEM = re.compile(r"([ \t>]{0,40}(?:[-*+]|\d{1,4}[.)]) {1,4})(?:\[(.)\] )?(.*)")
_HIGHLIGHT = re.compile(r"(?<!\S)==([^=\n]{1,500})==")
_TASK_FIELD = re.compile(
    r"[📅📆🗓⏳⌛🛫➕✅❌]\ufe0f? ?\d{4}-\d\d-\d\d"  # a date
    r"|🔁\ufe0f? ?every[\w ,]{0,60}"  # a repetition
    r"|[🆔⛔🏁]\ufe0f? ?[\w,-]{1,60}"  # an id, a dependency, or what to do on completion
)
_DATAVIEW_FIELD = re.compile(r"[\[(]([\w -]{1,30}):: ?([^\[\]()]{0,500})[\])]")
_TAG = re.compile(r"#[^\W\d][\w/-]*")
_BLOCK_ID = re.compile(r"\^[\w-]+")
_PRIORITY_SIGNS = {"🔺": "HIGH", "⏫": "HIGH", "🔼": "MEDIUM", "🔽": "LOW", "⏬": "LOW"}
_CANCELLED = "-"


def as_plain_markdown(text: str) -> str:
    """The text with the same lines in the same places."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    return "\n".join(map(_plain_line, text.split("\n")))


def _plain_line(line: str) -> str:
    line = _HIGHLIGHT.sub(r"\1", line)
    item = _ITEM.fullmatch(line)
    if not item:
        return _WIKILINK.sub(_link_text, line)
    marker, task_mark, text = item.groups()
    if task_mark and task_mark.isdigit():  # a reference's number, as in "[1] Quill, A."
        text = f"[{task_mark}] {text}"
    text, priority = _without_metadata(text)
    if opening := _WIKILINK.match(text):  # in bold, it is known to be the whole title
        text = f"**{_link_text(opening)}**{text[opening.end() :]}"
    text = _WIKILINK.sub(_link_text, text)
    if task_mark == _CANCELLED and text:
        text = f"~~{text}~~"
    return f"{marker}{text} ({priority})" if priority else marker + text


def _link_text(link: re.Match[str]) -> str:
    """What `[[folder/note#heading|alias]]` shows: its alias, else the note's name."""
    target, _, alias = link[1].replace("\\|", "|").partition("|")
    name = target.partition("#")[0].rpartition("/")[2]
    return alias.strip() or re.sub(r"\.(?:md|pdf)$", "", name.strip())


def _without_metadata(text: str) -> tuple[str, str | None]:
    """An item's text without its dates, fields and tags, and the priority that those give."""
    priorities: list[str | None] = [priority for sign, priority in _PRIORITY_SIGNS.items() if sign in text]
    for sign in _PRIORITY_SIGNS:
        text = text.replace(f"{sign}\ufe0f", " ").replace(sign, " ")
    for name, value in _DATAVIEW_FIELD.findall(text):
        if name.strip().lower() == "priority":
            priorities.append(read_priority(value))
    text = _DATAVIEW_FIELD.sub(lambda field: field[2] if "/" in field[2] else "", _TASK_FIELD.sub("", text))

    # A tag amid the words is part of the title, as in "What #MeToo changed".
    words, tags = text.split(), []
    while words and (_TAG.fullmatch(words[-1]) or _BLOCK_ID.fullmatch(words[-1])):
        tags.append(words.pop())
    while words and _TAG.fullmatch(words[0]) and words[0].islower():
        tags.append(words.pop(0))
    priorities += [read_priority(tag) for tag in tags if re.search(r"(?i)high|medium|low|\bp[0-4]$", tag)]
    return " ".join(words), next(filter(None, priorities), None)
