"""A question over 50 Office files and over 500: time should grow in step with the files, and memory hardly at all."""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.index_speed import measure, time_ratio
from tests.support.office import make_docx, make_pptx, make_xlsx

FEW, MANY = 50, 500
FACT = "The boiler in the north wing is serviced every March."

# What `web --source` does before any writer starts, with an empty cache. The Prefect server would only blur it.
SEARCH = """
import sys
from pathlib import Path
from nightdesk.settings.project import load_project
from nightdesk.web.sources.file_filter import FileFilter
from nightdesk.web.sources.local import read_document
root, fact = Path(sys.argv[1]), sys.argv[2]
project, files = load_project(root), {path.name: path for path in (root / "docs").iterdir()}
[best] = FileFilter(project, files).promising("When is the boiler serviced?", 1)
assert fact in read_document(project, files[best]).text
"""


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        few, many = (measure_folder(Path(folder) / str(files), files) for files in (FEW, MANY))
    memory = f"{many.megabytes:.0f} MB / {few.megabytes:.0f} MB"
    return [
        time_ratio(f"{MANY} Office files / {FEW}: time", many, few, 12),
        Figure(f"{MANY} Office files / {FEW}: memory", many.megabytes / few.megabytes, at_most=2, note=memory),
    ]


def measure_folder(root, files):
    write_files(root / "docs", files)
    return measure([sys.executable, "-c", SEARCH, root, FACT])


def write_files(folder, files):
    """Word files, decks and workbooks in turn, each of about 3,000 words. One of them holds the fact."""
    chance = random.Random(files)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 9))) for _ in range(5_000)]

    def text(length):
        return " ".join(chance.choices(words, k=length)).capitalize() + "."

    folder.mkdir(parents=True)
    for number in range(files - 1):
        if number % 3 == 0:
            name, body = f"{number}.docx", make_docx(*(text(60) for _ in range(50)))
        elif number % 3 == 1:
            name, body = f"{number}.pptx", make_pptx(*((text(5), text(95)) for _ in range(30)))
        else:
            name, body = f"{number}.xlsx", make_xlsx(Data=[[text(3), row, text(11)] for row in range(200)])
        (folder / name).write_bytes(body)
    (folder / "upkeep.docx").write_bytes(make_docx(text(60), FACT))
