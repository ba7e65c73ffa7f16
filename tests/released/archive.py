"""A project and its home as one text file, with placeholders for this machine's paths and ports.

Each file follows a line `-- PATH --`, and the ledger is an SQL dump. Some stored values, such as an investigation's
key, are hashes of a path. `hashes.json` lists what was hashed, so that they can be made again for the new place.
"""

import hashlib
import json
import re
import sqlite3
import time
from contextlib import closing

LEDGER = "home/ledger.db"
_FILE_HEADER = re.compile(r"^-- ((?:project|home)/.+) --\n", re.MULTILINE)


def pack(files):
    return "".join(f"-- {name} --\n{text}\n" for name, text in sorted(files.items()))


def unpack(folder, destination, addresses):
    """Write `project/` and `home/` under `destination`, as if the release had left them there a minute ago."""
    replacements = {"{place}": str(destination), **addresses}
    for hashed in json.loads((folder / "hashes.json").read_text(encoding="utf-8")):
        parts = replace_all("\0".join(hashed["parts"]), replacements)
        replacements[hashed["hash"]] = hashlib.sha256(parts.encode()).hexdigest()[: len(hashed["hash"])]
    _, *pieces = _FILE_HEADER.split(replace_all((folder / "files.txt").read_text(encoding="utf-8"), replacements))
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        path = destination / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name == LEDGER:
            _load_ledger(path, text)
        else:
            path.write_bytes(text.removesuffix("\n").encode())


def replace_all(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def _load_ledger(path, dump):
    """Unfinished work resumes for a week only, so the investigations' times are moved up to now."""
    with closing(sqlite3.connect(path)) as ledger:
        ledger.executescript(dump)
        [last] = ledger.execute("SELECT max(updated_at) FROM nightdesk_investigations").fetchone()
        ledger.execute(
            "UPDATE nightdesk_investigations SET started_at = started_at + :age, updated_at = updated_at + :age",
            {"age": time.time() - 60 - last},
        )
        ledger.commit()
