"""`agents/sessions/`, a folder that other tools read and write too."""

import json
import re
import textwrap
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from nightdesk.decoding import decode, read_bytes
from nightdesk.errors import InputError, SetupError
from nightdesk.settings.project import Project
from nightdesk.storage.files import create_file, edit_file
from nightdesk.storage.json_text import append_to_member, set_member
from nightdesk.text import inline, slug

MAX_STATE_BYTES = 4 * 2**20
LONGEST_RESEARCH_ID = 40
_FILLER = (
    "a about add affected an and are be before can changing considerations do does explain for happens how i if "
    "implement in involved is it know me need of on or our s show that the this to we what when where which why with "
    "work works would"
)


def sessions_folder(project: Project) -> Path:
    return project.root / "agents" / "sessions"


def find_session(project: Project, session_id: str) -> Path:
    """The folder of a session that research can be attached to. Checked before anything is spent."""
    sessions = sessions_folder(project)
    if re.search(r"[/\\\0]|^\.*$", session_id) or len(session_id.encode(errors="replace")) > 255:
        raise InputError(f"{session_id[:80]!r} is not a session id. Give the name of a folder in {sessions}.")
    state = sessions / session_id / "state.json"
    if not state.is_file():
        raise InputError(
            f"There is no session {session_id!r}: {state} does not exist. "
            "Check the id, or leave out --session to start a standalone session."
        )
    if not state.resolve().is_relative_to(sessions.resolve()):
        raise InputError(f"{state} is a link that leads outside {sessions}. Use a session that lies inside it.")
    _parse_state(decode(read_bytes(state, MAX_STATE_BYTES), state).text, state)
    return state.parent


def new_research_folder(project: Project, question: str, started: datetime, session: Path | None) -> Path:
    """Makes `{session}/research/{research_id}`, in a standalone session if none is given. No two runs get one id."""
    keywords = " ".join(word for word in slug(question, 500, " ", "").split() if word not in _FILLER.split())
    for attempt in count(1):
        number = f"_{attempt}" if attempt > 1 else ""
        ending = f"{number}_{started:%Y%m%d_%H%M%S}"
        room = LONGEST_RESEARCH_ID - len(ending)
        whole_words = textwrap.shorten(keywords, room, placeholder="")
        research_id = slug(whole_words or keywords, room, "_", "question") + ending
        folder = (session or sessions_folder(project) / f"research_{research_id}") / "research" / research_id
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise SetupError(f"Cannot make {folder}: {error.strerror}. Check free space and permissions.") from None
        break
    return folder


def start_standalone(session: Path, question: str, style: str, started: datetime) -> None:
    now = started.isoformat(timespec="seconds")
    state: dict[str, Any] = {
        "session_id": session.name,
        "topic": f"Research: {question}",
        "description": question,
        "granularity": "research",
        "created_at": now,
        "updated_at": now,
        "prior_session": None,
        "parent_session": None,
        "current_phase": "spec",
        "phases": {"spec": {"status": "finalized", "started_at": now, "finalized_at": now}},
        "goals": {"high_level": [f"Answer: {question}"], "mid_level": [], "detailed": []},
        **{name: [] for name in ("open_questions", "key_decisions", "research_artifacts", "doc_updates", "commits")},
        "plan_state": None,
    }
    create_file(session / "state.json", to_json(state))
    spec = f"# Research: {inline(question)}\n\n## Question\n\n{inline(question)}\n\n## Report style\n\n{style}\n"
    create_file(session / "spec.md", spec)


def append_artifact(project: Project, session: Path, artifact: dict[str, Any]) -> None:
    """Add the entry to `research_artifacts` once, and change nothing else but `updated_at`."""
    path = session / "state.json"

    def change(data: bytes) -> bytes:
        decoded = decode(data, path)
        state = _parse_state(decoded.text, path)
        entries = [entry for entry in state.get("research_artifacts") or [] if isinstance(entry, dict)]
        if any(entry.get("research_id") == artifact["research_id"] for entry in entries):
            return data
        text = append_to_member(decoded.text, "research_artifacts", artifact)
        return decoded.encode(set_member(text, "updated_at", artifact["created_at"]) if "updated_at" in state else text)

    edit_file(project, path, change)


def to_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _parse_state(text: str, path: Path) -> dict[str, Any]:
    try:
        state = json.loads(text)
    except (ValueError, RecursionError) as error:
        where, cause = f"{path}, line {getattr(error, 'lineno', 1)}", getattr(error, "msg", "too large")
        raise InputError(f"{where}: not valid JSON ({cause}). Mend it, or leave out --session.") from None
    if not isinstance(state, dict) or not isinstance(state.get("research_artifacts"), list | None):
        raise InputError(
            f"{path} must hold an object, and its research_artifacts a list. Mend it, or leave out --session."
        )
    return state
