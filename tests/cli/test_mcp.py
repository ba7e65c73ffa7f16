"""The MCP SDK's own client drives every tool over stdio."""

import asyncio
import os
import sys
import threading

import pytest
from mcp import Client, StdioServerParameters

from tests.support.shop import QUESTION, make_shop


@pytest.mark.slow
def test_an_agent_can_use_every_tool(root, model, prefect_server):
    make_shop(root)
    (root / ".env").write_text("SECRET=1\n")
    release = threading.Event()
    model.override = lambda call: release.wait(200) and None
    arguments = ["-m", "nightdesk", "-C", str(root), "mcp"]

    async def drive():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            used = set()

            async def call(tool, **given):
                used.add(tool)
                result = await client.call_tool(tool, given)
                return result.content[0].text if result.is_error else result.structured_content

            async def result_of(run_id):
                while (status := await call("status", run_id=run_id))["status"] == "running":
                    await asyncio.sleep(0.2)
                return status

            run_id = (await call("start_research", question=QUESTION, budget=0.4))["run_id"]
            assert (await call("status", run_id=run_id))["status"] == "running"
            assert (await call("enqueue", question="--why $(id)?", mode="quick"))["added"]
            assert [item["query"] for item in (await call("status"))["queued"]] == ["--why $(id)?"]
            assert (await call("locate", question="charge the card"))["passages"][0]["path"] == "shop/payments.py"
            release.set()
            done = await result_of(run_id)
            assert (await call("read_report", path=done["report"]))["text"].startswith(f"# {QUESTION}")
            assert (await call("find", text="placing an order"))["hits"][0]["path"] == done["report"]
            assert (await call("budget"))["spent"] == done["cost_usd"] == float(model.bill)

            followed = await result_of((await call("follow_up", question="How is the card charged?"))["run_id"])
            assert followed["report"] not in (None, done["report"])

            await call("track_add", question=QUESTION, every="week", job="code")
            assert [each["every"] for each in (await call("track_list"))["questions"]] == ["week"]
            tracked = await result_of((await call("track_run", writer="extractive"))["run_id"])
            assert [each["status"] for each in tracked["questions"]] == ["first"]
            await call("track_remove", question="placing an order")
            assert (await call("track_list"))["questions"] == []

            refusal = await call("start_review", question="Which?", columns=[f"C{n}" for n in range(100)])
            assert "past the limit of 20" in refusal
            assert "not one of this project's reports" in await call("read_report", path=".env")
            assert "Give a question" in await call("start_research", question=" ")
            assert "No research has the id" in await call("status", run_id="../x")
            assert used == {tool.name for tool in (await client.list_tools()).tools}

    asyncio.run(drive())
