"""nightdesk.yaml, config.yaml, project.json, .env and amounts of money. The first byte picks one."""

from contextlib import suppress

from nightdesk.money import dollars, parse_dollars
from nightdesk.settings.project import load_project, load_user_config
from tests.fuzz.targets import project_with

FILES = ["nightdesk.yaml", "config.yaml", ".openagents/project.json", ".env", "money"]
SEEDS = [
    b"\0budget: $2.50\ncode_caps:\n\tsimple: 0.2\ntopics: [a, b]\nschedules: {queue: off}\ntimezone: Europe/Berlin\n",
    b"\0```yaml\nresearcher:\n  registryPath: docs/p.jsonl\n  maxPapersPerSession: 3\nsources:\n- notes\n```\n",
    b"\1daily_budget: 3\nprices:\n  tiny: {input: 1, output: 2, long_prompt_factor: 2}\nsearxng_url: http://localhost\n",
    b'\2{"projectId": "x", // note\n"researcher": {"enabled": true, "codeCaps": {"simple": 1}, "topics": ["a"],}}',
    b"\3export NIGHTDESK_BUDGET='4'\nNIGHTDESK_TOPICS=a, b # note\nNIGHTDESK_TIMEZONE=UTC\nNIGHTDESK_BUGDET=1\n",
    b"\4US$ 1,000.50",
]
WORDS = ["researcher", "budget", "prices", "schedules", "code_caps", "analysis_patterns", "paper_sources", "null",
         "&a ", "*a", "!!binary ", "? ", "---\n", "\\ud800", "\\u0000", "../", "1e999", "NaN", "/*", "*/"]  # fmt: skip


def check(data):
    name, content = FILES[sum(data[:1]) % len(FILES)], data[1:]
    if name == "money":
        return _check_money(content.decode(errors="replace"))
    with project_with({name: content}) as project:
        if name == "config.yaml":
            user = load_user_config(project.root)
            assert user.daily_budget is None or user.daily_budget >= 0
            assert all(min(price.input, price.output, price.long_prompt_factor) >= 0 for price in user.prices.values())
            return None
        loaded = load_project(project.root)
        assert loaded.config.budget >= 0
        assert loaded.user == load_user_config(loaded.home), "a project's file changed the user's own settings"
        for path in (loaded.config.registry_path, loaded.config.summary_output_dir):
            assert (loaded.root / path).resolve().is_relative_to(loaded.root)
    return None


def _check_money(text):
    amount = None
    with suppress(ValueError):
        amount = parse_dollars(text)
    if amount is not None:
        assert amount >= 0
        assert abs(parse_dollars(dollars(amount)[:13]) - amount) < 1
