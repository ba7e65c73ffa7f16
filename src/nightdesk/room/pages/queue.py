"""The queue."""

from starlette.responses import Response

from nightdesk.ledger.ledger import Ledger
from nightdesk.queuefile.file import read_queue, retry_failed
from nightdesk.queuefile.parser import COMPLETED, FAILED
from nightdesk.room.visit import Visit, see

COMPLETED_SHOWN = 10


def show(visit: Visit) -> Response:
    queue, left = read_queue(visit.project), None
    with visit.part():
        left = Ledger(visit.project).left()
    return visit.page(
        "queue.html",
        waiting=visit.paged(queue.items()),
        failed=queue.items(FAILED),
        completed=queue.items(COMPLETED)[::-1][:COMPLETED_SHOWN],
        warnings=queue.warnings,
        left=left,
    )


def run(visit: Visit) -> Response:
    return visit.start("The queue", "queue", "run", *visit.batch_options)


def retry(visit: Visit) -> Response:
    retry_failed(visit.project)
    return see("/queue?said=retried")
