import pytest

from nightdesk.settings.project import load_project
from tests.papers.samples import Library


@pytest.fixture
def project(root, scholar):
    """Loaded after the services' addresses are set."""
    return load_project(root)


@pytest.fixture
def files(root):
    return Library(root)
