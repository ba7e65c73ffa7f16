"""Runs the steps of our GitHub workflows as they are written."""

import re
import shutil

import yaml

from tests.support.postgres import missing
from tests.system.install import CHECKOUT

WORKFLOWS = CHECKOUT / ".github" / "workflows"
HOSTILE = "--How does routing work? $(touch pwned) `touch pwned` \"; touch pwned; \" '; touch pwned; '"


def program(name):
    return shutil.which(name) or missing(name)


def run_step(machine, workflow, name, context, **variables):
    """Runs a step as GitHub would, with `context` for its expressions. Returns its exit code."""
    steps = yaml.safe_load((WORKFLOWS / workflow).read_text())["jobs"]["research"]["steps"]
    [step] = [step for step in steps if step.get("name") == name]
    assert "${{" not in step["run"]

    def evaluate(match):
        choices = (context.get(each, each[1:-1] if each[0] == "'" else "") for each in match[1].split(" || "))
        return next(filter(None, choices), "")

    variables |= {name: re.sub(r"\$\{\{ (.*?) \}\}", evaluate, value) for name, value in step.get("env", {}).items()}
    program("jq")
    process = machine.start("bash", "-e", "-c", step["run"], **variables)
    print(*process.communicate())
    return process.returncode
