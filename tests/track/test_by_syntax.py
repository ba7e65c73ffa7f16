"""What counts as a change of parsed code with no model."""

import pytest

from nightdesk.track.state import SourceSnapshot
from tests.support.tracker import Tracker

UPLOADS = '''\
import hashlib
from typing import Optional

SETTINGS = {
    "UPLOAD_SIZE_LIMIT": 4096,
    "THEME": "dark",
}


class Store(Base):
    digest_method = hashlib.sha1

    def check_upload(self, upload: Optional["Upload"], strict=True):
        """Refuses an upload that is over the size limit."""
        size = measure(upload.body)
        if size > SETTINGS["UPLOAD_SIZE_LIMIT"]:
            raise TooLarge(upload.name)
        return size

    def greet(self, name):
        return "Hello " + name
'''
LIMIT, CHECK = "What is the upload size limit?", "How does Store check an upload?"


@pytest.fixture
def changes(root):
    def after_editing(question, *edits, code=UPLOADS, file="uploads.py"):
        (root / file).write_text(code)
        tracker = Tracker(root, question=question, job="code")
        for old, new in edits:
            assert old in code
            code = code.replace(old, new)
        (root / file).write_text(code)
        found = [tuple(side and side.text for side in (each.before, each.after)) for each in tracker.changes()]
        assert (tracker.changes(), tracker.found.gone, tracker.found.new) == ([], [], [])
        return found

    return after_editing


@pytest.mark.parametrize(
    ("question", "old", "new"),
    [
        (LIMIT, "4096", "8192"),
        (LIMIT, "4096", "None"),
        (LIMIT, "4096", "4096 * 1024"),
        (LIMIT, "4096", "read_limit()"),
        (CHECK, "size >", "size >="),
        (CHECK, "if size", "if not size"),
        (CHECK, "raise TooLarge", "warn"),
        (CHECK, "strict=True", "strict=False"),
        ("Which digest method is used?", "sha1", "sha256"),
    ],
)
def test_another_value_or_other_logic_is_a_change(changes, question, old, new):
    ((before, after),) = changes(question, (old, new))
    assert (old in before, new in after) == (True, True)


def test_a_step_that_is_added_to_the_function_asked_about_or_taken_from_it_is_a_change(changes):
    guard = "        if not self.signed_in:\n            raise Forbidden\n"
    guarded = UPLOADS.replace("        size =", guard + "        size =")
    assert changes(CHECK, (UPLOADS, guarded)) == [(None, "if not self.signed_in:\nraise Forbidden")]
    assert changes(CHECK, (guard, ""), code=guarded) == [("if not self.signed_in:\nraise Forbidden", None)]


@pytest.mark.parametrize("question", [LIMIT, CHECK])
@pytest.mark.parametrize(
    "edits",
    [
        [('Optional["Upload"]', "Upload | None"), ("from typing import Optional\n", "")],
        [("(Base)", "(Base[str, int])")],
        [("over the size limit", "past the upload size limit of 4 kB")],
        [("4096", "4_096"), ('"', "'"), ("(upload.body)", "(\n            upload.body,\n        )")],
        [("size =", "length ="), ("if size", "if length"), ("return size", "return length")],
        [("size = measure(upload.body)", "body = upload.body\n        size = measure(body)")],
        [("class Store", "class FileStore")],
        [('"dark",', '"light",\n    "UPLOAD_FOLDER": "incoming",'), ("Hello", "Welcome")],
    ],
)
def test_a_refactoring_or_a_change_of_something_else_is_none(changes, question, edits):
    assert changes(question, *edits) == []


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("retry.go", "package retry\n\nconst (\n\tmaxRetries = 3\n\tport = 80\n)\n"),
        ("retry.ts", "export const options: Options = {\n  maxRetries: 3,\n  port: 80,\n};\n"),
        ("retry.rb", "class Client\n  MAX_RETRIES = 3\n  PORT = 80\nend\n"),
        ("retry.rs", "const MAX_RETRIES: u8 = 3;\nconst PORT: u8 = 80;\n"),
        ("Retry.java", "class Client {\n  int maxRetries = 3;\n  int port = 80;\n}\n"),
        ("retry.c", "#define MAX_RETRIES 3\n#define PORT 80\n"),
        ("retry.yaml", "max_retries: 3\nport: 80\n"),
    ],
)
def test_other_languages(changes, file, code):
    question = "What are the max retries?"
    assert changes(question, ("80", "81"), code=code, file=file) == []
    ((before, after),) = changes(question, ("3", "5"), code=code, file=file)
    assert ("3" in before, "5" in after, "80" in after) == (True, True, False)


def test_code_that_moves_to_another_file_is_still_watched(root):
    (root / "uploads.py").write_text(UPLOADS)
    tracker = Tracker(root, question=LIMIT, job="code")
    (root / "uploads.py").rename(root / "store.py")
    assert tracker.changes() == []
    (root / "store.py").write_text(UPLOADS.replace("4096", "8192"))
    (change,) = tracker.changes()
    assert (change.after.source, change.after.text) == ("store.py:5", '"UPLOAD_SIZE_LIMIT": 8192,')


def test_a_value_that_changes_as_it_moves_is_a_change(root):
    (root / "a.py").write_text("UPLOAD_SIZE_LIMIT = 4096\nTHEME = 'dark'\n")
    tracker = Tracker(root, question=LIMIT, job="code")
    (root / "a.py").write_text("THEME = 'dark'\n")
    (root / "b.py").write_text("UPLOAD_SIZE_LIMIT = 8192\n")
    (change,) = tracker.changes()
    assert (change.before.source, change.after.source) == ("a.py:1", "b.py:1")


SEEN_AS_LINES = """{
 "watched": [{
  "id": "ee5f1bf0", "quote": "UPLOAD_SIZE_LIMIT = 4096", "context": "UPLOAD_SIZE_LIMIT = 4096",
  "locator": {"kind": "code", "source": "uploads.py", "content_hash": "63d242b9a847c563", "start": 1, "end": 1}
 }],
 "repo": ".",
 "sources": {"uploads.py": {"content_hash": "63d242b9a847c563", "fingerprints": "1721914 24b2cab 58d65ad"}}
}"""


@pytest.mark.parametrize(("limit", "found"), [("4096", []), ("512", [("4096", "512")])])
def test_a_state_that_knows_code_only_as_lines_goes_on_with_no_change_lost_or_invented(root, limit, found):
    def changes(value):
        check = "def check_upload_size(size):\n    return size <= UPLOAD_SIZE_LIMIT\n"
        (root / "uploads.py").write_text(f"UPLOAD_SIZE_LIMIT{value}\n\n\n{check}")
        return [(each.before.text.split()[-1], each.after.text.split()[-1]) for each in tracker.changes()]

    (root / "uploads.py").write_text(UPLOADS)
    tracker = Tracker(root, question=LIMIT, job="code")
    tracker.snapshot = SourceSnapshot.model_validate_json(SEEN_AS_LINES)
    assert changes(f" = {limit}") == found
    assert changes(f": int = {limit}") == []
    assert changes(": int = 64") == [(limit, "64")]
