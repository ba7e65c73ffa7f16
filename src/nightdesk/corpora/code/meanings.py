"""Notices when a term of a question stands for several unrelated things in a repository."""

from pydantic import BaseModel

from nightdesk.corpora.code.index import Snapshot


class Meaning(BaseModel, frozen=True):
    label: str
    path: str
    description: str


def meanings(index: Snapshot, question: str) -> list[Meaning]:
    return []
