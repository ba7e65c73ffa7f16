"""How a job follows its run, such as to keep state files up to date."""

from nightdesk.engine.records import Gathered
from nightdesk.engine.request import Result


class Observer:
    """Is told what happens, and changes nothing about the run. This one ignores it all."""

    def on_progress(self) -> None:
        """Called whenever `run.progress` has changed, also while a resumed run replays."""

    def on_reader(self, gathered: Gathered) -> None:
        """Called as a reader starts, after each of its turns, and as it ends."""

    def on_end(self, result: Result) -> None:
        """Called before the ledger records the end, so after a crash it is called again."""
