"""Whether a standing question reports a planted change of its answer, and nothing else, with no model.

Saved pages get a new layout, date stamp and unrelated text, and flask goes from 3.0.0 to 3.1.1, which leaves these
questions' answers as they were. Then each answer is changed. The cases are model-written, and the rules
were developed with them in view.
"""

import re
import shutil
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.figures import Figure, unpacked_wheel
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
FLASK = [  # as above
    ("app.py", "What is the default permanent session lifetime?", "timedelta(days=31)", "timedelta(days=7)"),
    ("app.py", "What is the default session cookie name?", '_NAME": "session"', '_NAME": "sid"'),
    ("app.py", "Which port does the development server run on by default?", "port = 5000", "port = 8000"),
    ("sansio/app.py", "For which file names is Jinja autoescape selected?", ', ".xhtml", ".svg"', ', ".xhtml"'),
    ("sessions.py", "Which salt signs the secure cookie session?", '"cookie-session"', '"flask-session"'),
    ("json/provider.py", "Does the default JSON provider sort keys?", "sort_keys = True", "sort_keys = False"),
]
HARMLESS_EDITS = {
    "layout": lambda html: re.sub(r"(?s)(<p[ >].*?</p>)", r'<div class="new">\1</div>', html).replace(". ", ".\n  "),
    "date stamp": lambda html: html.replace("Last updated 3 March 2026", "Last updated 9 April 2026"),
    "unrelated text": lambda html: html.replace("</p>", "</p><p>Our canteen now serves soup until 4.</p>"),
}


def run(data):
    pages = [try_page(data / "bench" / "pages" / f"{name}.html", *case) for name, *case in PAGES]
    flask = [try_flask(*case) for case in FLASK]
    figures = []
    for name, results in (("Pages", pages), ("Flask", flask)):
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


def try_flask(file, question, answer, changed):
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder) / "flask"
        shutil.copytree(unpacked_wheel("flask==3.0.0") / "flask", package)
        tracker = Tracker(Path(folder), question=question, job="code")
        shutil.rmtree(package)
        shutil.copytree(unpacked_wheel("flask==3.1.1") / "flask", package)
        return [bool(tracker.changes())], reports_planted(tracker, package / file, answer, changed)


def reports_planted(tracker, path, answer, changed):
    text = path.read_text(encoding="utf-8")
    assert answer in text, f"{path.name} does not have {answer}"
    path.write_text(text.replace(answer, changed), encoding="utf-8")
    return any(change.after and changed in change.after.text for change in tracker.changes())
