import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from nightdesk.code.request import code_options, code_request, default_cap, repo_folders
from nightdesk.errors import InputError
from nightdesk.settings.project import load_project
from tests.code.repositories import committed, with_history, write
from tests.support.model import block, use_tools
from tests.system.workflows import run_step


def test_a_tier_that_is_given_sets_the_cap(root):
    project = load_project(root)
    options = code_options(project, "Why?", tier="simple")
    assert (
        default_cap(project, code_request(project, "Why?", options, writer="claude")) == project.config.code_caps.simple
    )


def test_two_repositories_of_one_name_are_refused(root):
    project = load_project(write(root, {"old/app/a.py": "a", "new/app/a.py": "a"}))
    with pytest.raises(InputError, match="Two repositories are named app"):
        repo_folders(project, code_options(project, "Why?", repo="old/app", other_repos=["new/app"]))


@pytest.mark.slow
def test_a_model_cites_a_commit_and_a_search_and_verify_notices_a_later_commit(cli, root, model, prefect_server):
    def answer(call):
        if call.step == "gather" and call.turn == 1:
            return use_tools(("git_search", {"text": "MAX_RETRIES ="}))
        if call.step == "gather":
            (message,) = [id for id, text in call.tagged("passage").items() if "dead server" in text]
            search = re.findall(r"\bs[0-9a-f]{7}\b", call.text)[-1]
            findings = [
                {
                    "claim": "A dead server was the reason.",
                    "quotes": [{"passage": message, "quote": "A dead server kept"}],
                },
                {"claim": "Only 2 commits set it.", "quotes": [{"passage": search, "quote": ""}]},
            ]
            return {"findings": findings, "summary": "Found it.", "answered": True, "missing": []}
        if call.step == "write":
            commit, search = (re.findall(rf"\b{kind}[0-9a-f]{{7}}\b(?![0-9a-f])", call.text) for kind in "es")
            commit = [id for id in commit if f'id="{id}"' in call.text]
            blocks = [
                block("It came in `v1.0`, for a dead server.", commit[0]),
                block("Only 2 commits set it.", search[0]),
            ]
            return {"sections": [{"heading": "", "blocks": blocks}]}
        return None

    model.override = answer
    result = cli("code", "Why was MAX_RETRIES added?", "--repo", with_history(root / "till"), "--json").json()
    assert (result["status"], result["claims"]) == ("complete", {"kept": 2, "removed": 0})
    assert "“Limit retries”" in (root / result["report"]).read_text()
    assert cli("verify", "--json").json()["ok"] == 2
    committed(root / "till", {"limits.py": "MAX_RETRIES = 9\n"}, "Allow nine")
    assert cli("verify", "--json").json()["stale"] == 1


@pytest.mark.slow
def test_the_pull_request_workflow_puts_a_free_brief_in_the_summary(root, tmp_path, prefect_server):
    def start(*command, **variables):
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.Popen(command, cwd=root, env=os.environ | prefect_server.settings | path | variables)

    with_history(root)
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    context = {"runner.temp": str(tmp_path), "secrets.ANTHROPIC_API_KEY": "sk-ant-not-to-be-used"}
    for step in ("Research", "Publish the report"):
        assert run_step(SimpleNamespace(start=start), "pull-request.yml", step, context, **runner) == 0
    assert json.loads((tmp_path / "result.json").read_text())["writer"] == "extractive"
    assert "it changes `MAX_RETRIES`" in (tmp_path / "summary").read_text()
