"""The Message Batches API, on top of the loopback Messages server."""

import json
import uuid
from datetime import UTC, datetime
from decimal import Decimal

from tests.support.loopback import Response
from tests.support.model import Call, ModelServer


class BatchServer(ModelServer):
    """Batches end at once unless `ending` is false. `on_created` may return a Response to send instead of the id."""

    def __init__(self):
        super().__init__()
        self.batches, self.ending, self.on_created = {}, True, lambda: None

    def respond(self, request):
        if "/batches" not in request.path:
            return super().respond(request)
        if request.method == "POST":
            return self.create(request.json()["requests"])
        id, _, rest = request.path.partition("/batches")[2].strip("/").partition("/")
        if not id:
            return Response({"data": [self.described(id) for id in reversed(self.batches)], "has_more": False})
        return Response("\n".join(map(json.dumps, self.batches[id]))) if rest else Response(self.described(id))

    def create(self, requests):
        id = f"msgbatch_{uuid.uuid4().hex}"
        self.batches[id] = [
            {"custom_id": each["custom_id"], "result": self.result(each["params"])} for each in requests
        ]
        return self.on_created() or Response(self.described(id))

    def result(self, params):
        reply = self.answer(Call(params), rate=Decimal("0.5"))
        return (
            {"type": "succeeded", "message": reply.body}
            if reply.status == 200
            else {"type": "errored", "error": reply.body}
        )

    def described(self, id):
        counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
        return {
            "id": id,
            "type": "message_batch",
            "processing_status": "ended" if self.ending else "in_progress",
            "request_counts": counts | {"succeeded" if self.ending else "processing": len(self.batches[id])},
            "created_at": datetime.now(UTC).isoformat(),
            "results_url": f"{self.url}/v1/messages/batches/{id}/results" if self.ending else None,
        }
