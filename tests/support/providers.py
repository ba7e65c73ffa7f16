"""Other model providers on loopback. Each follows its own API, keeps its own bill, and answers as ModelServer does."""

import base64
import json
import re
from decimal import Decimal
from urllib.parse import unquote

from tests.support.loopback import Response
from tests.support.model import Call, ModelServer, Say, as_said, tokens

KEY = "provider-key-0123456789abcdef"
REASONING, CACHED = 150, 40
"""Tokens that each call spends on reasoning, and reads from the cache."""


def refuse(status, message, code=None):
    return Response({"error": {"message": message, "type": "invalid_request_error", "code": code}}, status)


def schema_in(system):
    found = re.search(r"fits this schema:\n(.*)\Z", system, re.DOTALL)
    return found and json.loads(found[1])


def is_strict(schema):
    if isinstance(schema, list):
        return all(map(is_strict, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object" and set(schema.get("required", ())) != set(schema["properties"]):
        return False
    return "default" not in schema and all(map(is_strict, schema.values()))


class ProviderServer(ModelServer):
    """`model` is its name in our settings, and `config` the user's config.yaml that it needs."""

    model, config = "", ""
    rates = (Decimal(0), Decimal(0), Decimal(0))
    """Dollars per million tokens of input, output and cached input."""

    def think(self, system, turns, schema, tools, limit):
        """The call as the Messages API would have it, and what is said to it: a Response or a Say of blocks."""
        output = {"format": {"schema": schema or schema_in(system)}}
        body = {"model": self.model, "system": system, "messages": turns, "output_config": output, "max_tokens": limit}
        call = Call(body | ({"tools": tools} if tools else {}))
        self.calls.append(call)
        said = self.override(call)
        if isinstance(said, Response):
            return call, said
        said = as_said(call, said)
        if isinstance(said.content, list):
            return call, said
        text = said.content if isinstance(said.content, str) else json.dumps(said.content)
        return call, Say([{"type": "text", "text": text}], said.stop_reason)

    def charge(self, call, prompt, output, written=0):
        rate_in, rate_out, rate_cached = self.rates
        fresh = prompt - CACHED - written + written * Decimal("1.25")
        cost = (fresh * rate_in + CACHED * rate_cached + output * rate_out) / 10**6
        with self._lock:
            self.bill += cost
            self.answered.append(call)
        return cost

    def output_of(self, call, said):
        limit = call.body["max_tokens"]
        cut_off = self.bill_at_max_tokens or said.stop_reason == "max_tokens"
        return limit if cut_off else min(limit, tokens(said.content) + REASONING)


class CloudServer(ProviderServer):
    """Claude on a cloud, at a regional address."""

    rates = (Decimal("2.2"), Decimal(11), Decimal("0.11"))

    def reply(self, body):
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        call, said = self.think(body["system"], body["messages"], schema, body.get("tools"), body["max_tokens"])
        if isinstance(said, Response):
            return said
        prompt, output = tokens(body), self.output_of(call, said)
        self.charge(call, prompt, output)
        usage = {"input_tokens": prompt - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": output}
        content = [{"type": "thinking", "thinking": "", "signature": "c2ln"}, *said.content]
        return Response({"type": "message", "content": content, "stop_reason": said.stop_reason, "usage": usage})


class BedrockServer(CloudServer):
    model = "bedrock:eu.anthropic.claude-sonnet-5-6"

    @property
    def variables(self):
        return {"ANTHROPIC_BEDROCK_BASE_URL": self.url, "AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": KEY}

    def respond(self, request):
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return Response({"message": f"Bad token {request.headers.get('authorization')}"}, 403)
        body, (_, _, model, action) = request.json(), unquote(request.path).split("/")
        if f"bedrock:{model}" != self.model:
            return Response({"message": "The provided model identifier is invalid."}, 400)
        if action == "count-tokens":
            return Response({"inputTokens": tokens(json.loads(base64.b64decode(body["input"]["invokeModel"]["body"])))})
        if "cache_control" in body or "format" in body.get("output_config", ()):
            return Response({"message": "Extra inputs are not permitted"}, 400)
        return self.reply(body)


class VertexServer(CloudServer):
    model = "vertex:claude-sonnet-5-6"

    @property
    def variables(self):
        place = {"CLOUD_ML_REGION": "europe-west1", "ANTHROPIC_VERTEX_PROJECT_ID": "shop"}
        return place | {"ANTHROPIC_VERTEX_BASE_URL": self.url, "GOOGLE_OAUTH_ACCESS_TOKEN": KEY}

    def respond(self, request):
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return Response([{"error": {"message": f"Bad token {request.headers.get('authorization')}"}}], 401)
        assert request.path.startswith("/projects/shop/locations/europe-west1/publishers/anthropic/models/")
        if request.path.endswith("count-tokens:rawPredict"):
            return Response({"input_tokens": tokens(request.json())})
        return self.reply(request.json())


class FoundryServer(CloudServer):
    model = "foundry:claude-sonnet-5-6"
    rates = (Decimal(2), Decimal(10), Decimal("0.10"))

    @property
    def variables(self):
        return {"ANTHROPIC_FOUNDRY_BASE_URL": self.url, "ANTHROPIC_FOUNDRY_API_KEY": KEY}

    def respond(self, request):
        if request.headers.get("x-api-key") != KEY:
            return refuse(401, f"Bad key {request.headers.get('x-api-key')}")
        if request.path.endswith("/count_tokens"):
            return Response({"input_tokens": tokens(request.json())})
        return self.reply(request.json())


class ResponsesServer(ProviderServer):
    """OpenAI. It refuses what would cost more than is reserved, and a tool call that comes without its reasoning."""

    model = "openai:gpt-6-sol"
    rates = (Decimal(2), Decimal(10), Decimal("0.20"))

    @property
    def variables(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY}

    def respond(self, request):
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return refuse(401, f"Incorrect API key provided: {request.headers.get('authorization')}")
        body = request.json()
        if request.path == "/v1/responses/input_tokens":
            return Response({"object": "response.input_tokens", "input_tokens": tokens(body) + 50})
        assert request.path == "/v1/responses"
        assert (body["store"], body["service_tier"], body["truncation"]) == (False, "default", "disabled")
        kinds = [item.get("type") for item in body["input"]]
        if "function_call" in kinds and "reasoning" not in kinds:
            return refuse(400, "A function_call item was provided without its required reasoning item.")
        schema = body["text"]["format"]["schema"]
        if not is_strict(schema):
            return refuse(400, "Invalid schema: 'required' must include every key in properties.")
        turns = [self.turn(item) for item in body["input"] if item.get("type") not in ("function_call", "message")]
        call, said = self.think(body["instructions"], turns, schema, body.get("tools"), body["max_output_tokens"])
        return said if isinstance(said, Response) else self.reply(call, said, tokens(body))

    def turn(self, item):
        if item.get("type") == "reasoning":
            return {"role": "assistant", "content": []}
        return {"role": item.get("role", "user"), "content": item.get("content") or item["output"]}

    def reply(self, call, said, prompt):
        items = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VjcmV0"}]
        if said.stop_reason == "refusal":
            items.append({"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]})
        for block in said.content:
            if block["type"] == "text":
                part = {"type": "output_text", "text": block["text"]}
                items.append({"type": "message", "role": "assistant", "content": [part]})
            else:
                function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                items.append({"type": "function_call", "call_id": block["id"], **function})
        output = self.output_of(call, said)
        self.charge(call, prompt, output, written=30)
        usage = {
            "input_tokens": prompt,
            "input_tokens_details": {"cached_tokens": CACHED, "cache_write_tokens": 30},
            "output_tokens": output,
            "output_tokens_details": {"reasoning_tokens": REASONING},
            "total_tokens": prompt + output,
        }
        state = {"status": "completed"}
        if said.stop_reason == "max_tokens":
            state = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        return Response({"object": "response", "output": items, "usage": usage} | state)


class ChatServer(ProviderServer):
    """A compatible server with the known quirks: thinking is left out of `completion_tokens`, a schema stops tool
    calls, and a call's signature must come back."""

    model = "lab:big"
    rates = (Decimal(1), Decimal(5), Decimal(1))
    key = KEY
    cuts_prompts_to = None

    @property
    def variables(self):
        return {"LAB_KEY": KEY}

    @property
    def config(self):
        lab = f'{{kind: openai-compatible, base_url: "{self.url}/v1", context: 128000, key_variable: LAB_KEY}}'
        return f'providers:\n  lab: {lab}\nprices:\n  "lab:big": {{input: 1, output: 5}}\n'

    def respond(self, request):
        if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
            return refuse(401, f"Invalid key {request.headers.get('authorization')}")
        if request.method == "GET":
            return Response({"object": "list", "data": [{"id": self.model.partition(":")[2], "object": "model"}]})
        assert request.path == "/v1/chat/completions"
        body = request.json()
        system, *messages = body["messages"]
        if not all("extra_content" in made for message in messages for made in message.get("tool_calls", ())):
            return refuse(400, "Function call is missing a thought_signature.")
        roles = {"tool": "user"}
        turns = [
            {"role": roles.get(each["role"], each["role"]), "content": each.get("content", "")} for each in messages
        ]
        tools = None if "response_format" in body else body.get("tools")
        call, said = self.think(system["content"], turns, None, tools, body["max_tokens"])
        return said if isinstance(said, Response) else self.reply(call, said, body)

    def reply(self, call, said, body):
        text = "".join(block["text"] for block in said.content if block["type"] == "text")
        message = {"role": "assistant", "content": text or None, "reasoning_content": "Hm."}
        for block in said.content:
            if block["type"] == "tool_use":
                function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                made = {"id": block["id"], "type": "function", "function": function, "extra_content": {"sign": "x"}}
                message.setdefault("tool_calls", []).append(made)
        prompt = min(tokens(body["messages"]), self.cuts_prompts_to or 10**9)
        output = self.output_of(call, said)
        usage = {
            "prompt_tokens": prompt,
            "prompt_tokens_details": {"cached_tokens": CACHED},
            "completion_tokens": max(0, output - REASONING),
            "total_tokens": prompt + output,
            "cost": float(self.charge(call, prompt, output)),
        }
        finish = {"max_tokens": "length", "refusal": "content_filter"}.get(said.stop_reason, "stop")
        return Response({"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage})


class OpenRouterServer(ChatServer):
    """Its host is cheaper than the price that the user gave, and it says what each call cost."""

    model = "openrouter:vendor/model"
    rates = (Decimal("0.5"), Decimal(4), Decimal("0.1"))

    @property
    def variables(self):
        return {"OPENROUTER_API_KEY": KEY}

    @property
    def config(self):
        provider = f'providers:\n  openrouter: {{base_url: "{self.url}/v1"}}\n'
        return f'{provider}prices:\n  "{self.model}": {{input: 1, output: 5}}\n'

    def reply(self, call, said, body):
        assert body["provider"] == {"max_price": {"prompt": 1, "completion": 5}, "require_parameters": True}
        assert body["plugins"] == [{"id": "context-compression", "enabled": False}]
        return super().reply(call, said, body)


class OllamaServer(ChatServer):
    model, config, key = "ollama:qwen3:8b", "", None
    rates = ProviderServer.rates

    @property
    def variables(self):
        return {"OLLAMA_HOST": self.url.removeprefix("http://")}


SERVERS = [BedrockServer, VertexServer, FoundryServer, ResponsesServer, ChatServer, OpenRouterServer, OllamaServer]


def use(server, home, monkeypatch):
    """Make the server's model the lead, as a user would."""
    home.mkdir(exist_ok=True)
    (home / "config.yaml").write_text(server.config)
    for name, value in (server.variables | {"NIGHTDESK_LEAD_MODEL": server.model}).items():
        monkeypatch.setenv(name, value)
