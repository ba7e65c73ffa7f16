from nightdesk.room import report_index
from nightdesk.room.report_index import ReportIndex


def test_only_a_report_that_is_new_or_changed_is_read_again(project, monkeypatch):
    folder = project.root / "reports"
    folder.mkdir()
    for name in ("kept", "edited", "deleted"):
        (folder / f"{name}.md").write_text(f"# {name}\n")
    index = ReportIndex()
    index.current(project)
    read, describe = [], report_index.describe_report
    monkeypatch.setattr(report_index, "describe_report", lambda path: read.append(path.stem) or describe(path))

    (folder / "edited.md").write_text("# reworded\n")
    (folder / "new.md").write_text("# new\n")
    (folder / "deleted.md").unlink()
    assert sorted(each.question for each in index.current(project).listed) == ["kept", "new", "reworded"]
    assert sorted(read) == ["edited", "new"]
