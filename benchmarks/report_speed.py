"""A standard report beside gpt-researcher's: whole process, the same loopback pages, and a model that answers at once.

Each tool searches the same SearXNG double and calls its own default API. Our Prefect server is already running.
The second figure is the least that any report could take: a flow that does nothing but import the SDK.
"""

import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.figures import peer_python
from benchmarks.startup import medians, ratio
from nightdesk.server.connect import variables
from nightdesk.server.local import LocalServer
from tests.support.loopback import Loopback, Response
from tests.support.model import ModelServer
from tests.support.web import Web

PEER = "gpt-researcher==0.15.1"
QUESTION = "How do SQLite and DuckDB differ on concurrent writes?"

FLOOR_RUN = """
import atexit, gc
gc.disable()
atexit.register(gc.freeze)
from prefect import flow

@flow
def floor(question):
    import anthropic

floor("")
"""

# tiktoken downloads its tables, so a stand-in counts words instead.
PEER_RUN = """
import asyncio, sys, types
encoding = types.SimpleNamespace(encode=lambda text, **_: text.split())
sys.modules["tiktoken"] = tiktoken = types.ModuleType("tiktoken")
tiktoken.get_encoding = tiktoken.encoding_for_model = lambda name: encoding
tiktoken.Encoding = type(encoding)
from gpt_researcher import GPTResearcher

async def research():
    researcher = GPTResearcher(sys.argv[1], verbose=False)
    await researcher.conduct_research()
    assert "one writer" in str(researcher.get_research_context())
    assert await researcher.write_report()

asyncio.run(research())
"""


def instant_openai(request):
    """Answers what gpt-researcher asks: embeddings, an agent's role, search queries and the report."""
    body = request.json()
    if request.path.endswith("/embeddings"):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        data = [{"index": index, "embedding": embedding(text)} for index, text in enumerate(texts)]
        return Response({"data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}})
    asked = json.dumps(body["messages"])
    if "agent_role_prompt" in asked:
        text = json.dumps({"server": "Databases", "agent_role_prompt": "You research databases."})
    elif "search queries" in asked:
        text = json.dumps(["SQLite concurrent writes", "DuckDB concurrent writes", "SQLite WAL writers"])
    else:
        text = "# Report\n\nSQLite has one writer at a time."
    choice = {"index": 0, "finish_reason": "stop"}
    said = {"role": "assistant", "content": text}
    if body.get("stream"):
        chunk = json.dumps({"choices": [choice | {"delta": said}]})
        return Response(f"data: {chunk}\n\ndata: [DONE]\n\n", headers={"content-type": "text/event-stream"})
    return Response({"choices": [choice | {"message": said}]})


def embedding(text):
    """All texts come out similar, so the peer keeps what it reads."""
    return [1 + byte / 255 for byte in hashlib.sha256(str(text).encode()).digest()]


def run(data):
    ours = [str(Path(sys.executable).with_name("nightdesk")), "web", "--standard", "--fresh", QUESTION]
    theirs = [peer_python(PEER), "-c", PEER_RUN, QUESTION]
    floor = [sys.executable, "-c", FLOOR_RUN]
    server = LocalServer(Path(os.environ["NIGHTDESK_HOME"]))
    with (
        tempfile.TemporaryDirectory() as folder,
        Web() as web,
        ModelServer() as model,
        Loopback(instant_openai) as openai,
    ):
        peer_variables = {
            "RETRIEVER": "searx",
            "SEARX_URL": web.url,
            "OPENAI_BASE_URL": openai.url,
            "OPENAI_API_KEY": "none",
            "ALLOW_PRIVATE_URLS": "true",
            "EMBEDDING_KWARGS": '{"check_embedding_ctx_length": false}',
        }
        try:
            environment = os.environ | web.variables() | model.variables | peer_variables | variables(server.ensure())
            our_seconds, their_seconds, least = medians([ours, theirs, floor], cwd=folder, env=environment)
        finally:
            server.stop()
    return [
        ratio("a standard report / gpt-researcher's", our_seconds, their_seconds, 0.9),
        ratio("an empty flow that imports the SDK / the same", least, their_seconds, None),
    ]
