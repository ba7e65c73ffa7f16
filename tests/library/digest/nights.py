"""What a night leaves in the ledger and the registry."""

import json
from decimal import Decimal

from nightdesk.engine.request import Result
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger


def ended(project, question, status, cost="0", job="web", **fields):
    records, ledger = Investigations(project), Ledger(project)
    record = records.begin(question, job, question)
    with ledger.database.writing() as connection:
        ledger.book(connection, Decimal(cost), question)
    result = Result(status=status, id=record.id, cost_usd=Decimal(cost), **fields)
    records.end(record, status, result.model_dump(mode="json"))


def register(project, *records):
    path = project.root / project.config.registry_path
    path.parent.mkdir(parents=True)
    path.write_text(
        "".join(
            json.dumps({"id": f"paper-{n}", "status": "pending"} | record) + "\n" for n, record in enumerate(records)
        )
    )
