"""Has a release write what these tests hold later versions to. Run it once a release, in a checkout of that release:

    cp PATH/TO/tests/released/{record,archive,scenario,surface}.py tests/
    NIGHTDESK_TEST_RELEASE=PATH/TO/tests/released/v2 python -m pytest tests/record.py

Never write an existing folder again.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import yaml

from nightdesk.cli.main import main
from nightdesk.settings.schema import Config, UserConfig
from tests.support.model import error, use_tools
from tests.support.shop import make_shop

from . import archive, scenario, surface

NIGHTDESK_NOTING_HASHES = """
import json, sys
from nightdesk import text

digest, notes = text.digest, open(sys.argv.pop(1), "a", buffering=1)

def noting(*parts, length=16):
    notes.write(json.dumps({"hash": digest(*parts, length=length), "parts": parts}) + "\\n")
    return digest(*parts, length=length)

text.digest = noting
from nightdesk.cli.main import main
main()
"""
REBUILT = (".lock", "-wal", "-shm", ".db", ".sqlite")


def test_record(cli, root, home, tmp_path, model, web, scholar, prefect_server, monkeypatch):
    folder = Path(os.environ["NIGHTDESK_TEST_RELEASE"])
    folder.mkdir(exist_ok=True)
    scenario.add_papers(scholar)
    (make_shop(root) / "reading.md").write_text("# Papers to read\n\n- https://arxiv.org/abs/2401.00003\n")
    addresses = {"{web}": web.url, "{scholar}": scholar.url}
    _run_scenario(root, model, tmp_path / "hashes")
    _store(folder, tmp_path, {str(tmp_path): "{place}"} | {url: name for name, url in addresses.items()})

    interface = {
        "commands": surface.describe_commands(main),
        "flows": {name: surface.describe_flow(name) for name in surface.FLOWS},
        "prefect.yaml": yaml.safe_load((root / "prefect.yaml").read_text()),
        "tools": surface.describe_tools(root),
        "settings": Config().model_dump(mode="json"),
        "user settings": UserConfig().model_dump(mode="json"),
        "json": {},
    }
    for number, command in enumerate(scenario.JSON_COMMANDS):
        place = tmp_path / str(number)
        archive.unpack(folder, place, addresses)
        monkeypatch.setenv("NIGHTDESK_HOME", str(place / "home"))
        scenario.make_stale(place / "project")
        ran = cli("-C", place / "project", *scenario.arguments(command, place / "project"), "--json")
        interface["json"][command] = {"exit": ran.code, "keys": sorted(surface.key_paths(ran.json()))}
        shutil.rmtree(place)
    _write_json(folder / "interface.json", interface)


def _run_scenario(root, model, notes):
    def start(command):
        program = [sys.executable, "-c", NIGHTDESK_NOTING_HASHES, notes, "-C", root]
        return subprocess.Popen([*program, *scenario.arguments(command, root)])

    for command in scenario.FINISHED:
        assert start(command).wait() == (1 if command == "queue run" else 0), command  # one item finds nothing
    for command, step, how, _ in scenario.INTERRUPTED.values():
        process = start(command)

        def interrupt(call, step=step, how=how, process=process):
            if call.step != step:
                return None
            if step == "gather" and call.turn == 1:
                return use_tools(("grep", {"pattern": "shelf"}))
            if how == "killed":
                process.kill()
            return error(400, "Your credit balance is too low")

        model.override = interrupt
        assert process.wait() == (-9 if how == "killed" else 3), command
    model.override = lambda call: None


def _store(folder, place, placeholders):
    with closing(sqlite3.connect(place / archive.LEDGER)) as ledger:
        ledger.execute("UPDATE nightdesk_claims SET machine = 'another machine', expires_at = 0")
        files = {archive.LEDGER: "\n".join(ledger.iterdump())}
    for path in [*(place / "project").rglob("*"), *(place / "home").rglob("*")]:
        if path.is_file() and not path.name.endswith(REBUILT) and not path.is_relative_to(place / "home" / "cache"):
            files[path.relative_to(place).as_posix()] = path.read_bytes().decode()
    text = archive.replace_all(archive.pack(files), placeholders)
    hashes = {}
    for line in (place / "hashes").read_text().splitlines():
        hashed = json.loads(archive.replace_all(line, placeholders))
        if hashed["hash"] in text and any(part in "".join(hashed["parts"]) for part in placeholders.values()):
            hashes[hashed["hash"]] = hashed
    (folder / "files.txt").write_text(text, encoding="utf-8")
    _write_json(folder / "hashes.json", list(hashes.values()))


def _write_json(path, data):
    path.write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
