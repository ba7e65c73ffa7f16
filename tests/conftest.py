import json
import os
import runpy
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from nightdesk.cli.main import main
from nightdesk.secrets import KEY_VARIABLES
from nightdesk.settings.project import load_project

pytest_plugins = [
    "tests.support.forks",
    "tests.support.model",
    "tests.support.postgres",
    "tests.support.prefect_server",
    "tests.support.research",
    "tests.support.scholar",
    "tests.support.web",
]

GUARD = Path(__file__).parent / "support" / "guard"
runpy.run_path(str(GUARD / "sitecustomize.py"))

PREFIXES = ("NIGHTDESK_", "PREFECT_", "ANTHROPIC_", "OPENAI_", "OLLAMA_", "AWS_", "GOOGLE_", "CLOUD_ML_")
for name in list(os.environ):
    ours = name.startswith(PREFIXES) and not name.startswith("NIGHTDESK_TEST_")
    if ours or name in KEY_VARIABLES or name.lower().endswith("_proxy"):
        del os.environ[name]
os.environ |= {
    "PYTHONPATH": str(GUARD),
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "NIGHTDESK_STAGGER_SECONDS": "0",
    "NIGHTDESK_ARXIV_DELAY_SECONDS": "0",
    "NIGHTDESK_PAPER_SOURCES": "arxiv",
    "NIGHTDESK_RETRY_SECONDS": "0.01",
}

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own ledger and caches."""
    monkeypatch.setenv("NIGHTDESK_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def root(tmp_path):
    """An empty project folder."""
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def project(root):
    return load_project(root)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(root):
    """Runs `nightdesk -C root ...` in this process."""

    def run(*arguments, stdin=None):
        result = CliRunner().invoke(main, ["-C", str(root), *map(str, arguments)], stdin, catch_exceptions=False)
        return Ran(result.exit_code, result.stdout, result.stderr)

    return run
