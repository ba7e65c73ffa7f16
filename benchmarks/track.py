"""Whether a standing question reports a planted change of its answer, and nothing else, with no model.

Saved pages get a new layout, date stamp and unrelated text, and packages go from one release to a later one, which
leaves these questions' answers as they were. Then each answer is changed. The cases are model-labelled. The rules were
developed with the pages, flask and click in view; werkzeug and httpx are held out.
"""

import re
import shutil
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.figures import Figure, read_jsonl, unpacked_wheel
from tests.support.tracker import Tracker

PAGES = [  # file, question, the words that answer, and what they become
    ("elavegan.com-Peanut", "How long do the balls stay in the freezer?", "30-45 minutes", "10-15 minutes"),
    ("latimes.com.bloomberg", "When did Bloomberg last debate?", "debated since 2009", "debated since 2013"),
    ("pcmag.com.platters", "How large will the HAMR drives that Seagate ships be?", "shipping 20TB", "shipping 24TB"),
    ("pcgamer.com.darkest", "Who is the developer of Through the Darkest of Times?", "Paintbucket", "Inkwell"),
    ("economist.com.thinking", "Do groups have a general intelligence?", "groups have a form", "groups have no form"),
    ("salon.com.emissions", "What happened to coal generation?", "largest decline in coal", "largest rise in coal"),
    ("creativecommons.org", "What licenses does Creative Commons provide?", "provides free,", "provides paid,"),
    (
        "vice.com.amazon",
        "Is deforestation increasing under Bolsonaro?",
        "increased deforestation",
        "less deforestation",
    ),
]
RELEASES = {
    "flask": ("3.0.0", "3.1.1"),
    "click": ("8.1.3", "8.2.1"),
    "werkzeug": ("3.0.0", "3.1.3"),
    "httpx": ("0.25.0", "0.28.1"),
}
CODE_SETS = {"Flask": ["flask"], "Click": ["click"], "Held out": ["werkzeug", "httpx"]}
HARMLESS_EDITS = {
    "layout": lambda html: re.sub(r"(?s)(<p[ >].*?</p>)", r'<div class="new">\1</div>', html).replace(". ", ".\n  "),
    "date stamp": lambda html: html.replace("Last updated 3 March 2026", "Last updated 9 April 2026"),
    "unrelated text": lambda html: html.replace("</p>", "</p><p>Our canteen now serves soup until 4.</p>"),
}


def run(data):
    pages = [try_page(data / "bench" / "pages" / f"{name}.html", *case) for name, *case in PAGES]
    cases = read_jsonl(Path(__file__).with_name("track_questions.jsonl"))
    sets = {"Pages": pages}
    for name, packages in CODE_SETS.items():
        sets[name] = [try_code(**case) for case in cases if case["package"] in packages]
    figures = []
    for name, results in sets.items():
        alarms = [alarm for harmless, _ in results for alarm in harmless]
        found = [planted for _, planted in results]
        figures += [
            Figure(f"{name}: planted changes reported", mean(found), at_least=1, note=f"{len(found)} changes"),
            Figure(f"{name}: harmless edits reported", mean(alarms), at_most=0, note=f"{len(alarms)} edits"),
        ]
    return figures


def try_page(saved, question, answer, changed):
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page.html"
        html = saved.read_text(encoding="utf-8", errors="replace")
        end = html.index("</p>", html.index(answer, html.index("<body"))) + len("</p>")
        page.write_text(f"{html[:end]}<p>Last updated 3 March 2026</p>{html[end:]}", encoding="utf-8")
        tracker = Tracker(Path(folder), question=question, sources=[page.name])
        alarms = []
        for edit in HARMLESS_EDITS.values():
            page.write_text(edit(page.read_text(encoding="utf-8")), encoding="utf-8")
            alarms.append(bool(tracker.changes()))
        return alarms, reports_planted(tracker, page, answer, changed)


def try_code(package, file, question, answer, changed):
    older, newer = (unpacked_wheel(f"{package}=={version}") / package for version in RELEASES[package])
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder) / package
        shutil.copytree(older, code)
        tracker = Tracker(Path(folder), question=question, job="code")
        shutil.rmtree(code)
        shutil.copytree(newer, code)
        return [bool(tracker.changes())], reports_planted(tracker, code / file, answer, changed)


def reports_planted(tracker, path, answer, changed):
    text = path.read_text(encoding="utf-8")
    assert answer in text, f"{path.name} does not have {answer}"
    path.write_text(text.replace(answer, changed), encoding="utf-8")
    return any(change.after and changed in change.after.text for change in tracker.changes())
