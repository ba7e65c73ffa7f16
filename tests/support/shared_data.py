"""Outside data that is not part of the project. Tests that use it skip where it is absent."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("NIGHTDESK_TEST_DATA") or Path(__file__).parents[3] / "shared" / "data")
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no outside data; set NIGHTDESK_TEST_DATA to its folder")
