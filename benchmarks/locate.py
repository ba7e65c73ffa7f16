"""How well `locate` finds the files that answer a question.

SWE-QA's questions are about flask, sphinx and xarray. Those in locate_questions.jsonl, about four other packages,
were written and labelled by a model, as a check that ranking is not fitted to SWE-QA.
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.figures import Figure, read_jsonl, unpacked_wheel
from nightdesk.code.index.index import CodeIndex
from nightdesk.code.index.ranking import rank
from nightdesk.code.index.repository import Repository

PASSAGES = 10
"""What `locate` prints by default. Files are ranked by their first passage among these."""


def run(data):
    return [
        *figures("SWE-QA", read_jsonl(data / "bench" / "code.jsonl"), 0.82, 0.85),
        *figures("other repositories, model-labelled", read_jsonl(Path(__file__).with_name("locate_questions.jsonl"))),
    ]


def figures(title, questions, recall=None, reciprocal_rank=None):
    scores = {}
    for wheel in sorted({question["pypi"] for question in questions}):
        with tempfile.TemporaryDirectory() as folder:
            root = shutil.copytree(
                unpacked_wheel(wheel), Path(folder) / "repo", ignore=shutil.ignore_patterns(".nightdesk")
            )
            index = CodeIndex(Repository(root), Path(folder) / "home")
            scores[wheel] = [score(index, question) for question in questions if question["pypi"] == wheel]

    def figure(name, column, target):
        by_wheel = ", ".join(f"{wheel} {mean(row[column] for row in rows):.2f}" for wheel, rows in scores.items())
        return Figure(name, mean(row[column] for rows in scores.values() for row in rows), target, note=by_wheel)

    return [figure(f"{title}: file recall@5", 0, recall), figure(f"{title}: MRR", 1, reciprocal_rank)]


def score(index, question):
    hits = index.use(partial(rank, question=question["question"], limit=PASSAGES))
    files, gold = list(dict.fromkeys(hit.file.path for hit in hits)), set(question["gold_files"])
    first = next((place for place, path in enumerate(files, 1) if path in gold), None)
    return len(gold.intersection(files[:5])) / len(gold), 1 / first if first else 0
