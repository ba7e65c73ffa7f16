"""A report's outline, and what each step is told about it. Templates are YAML files in `prompts/`."""

from functools import cache

import yaml
from pydantic import BaseModel

from nightdesk import prompts


class Section(BaseModel, extra="forbid"):
    heading: str
    guidance: str = ""
    """What the writer should put here. With none, it is only a heading above its subsections."""
    level: int = 2
    columns: list[str] = []
    """The header of this section's table, if it is fixed."""
    empty: str = ""
    """What stands here when there is nothing to say. With none, an empty section is left out."""


class Template(BaseModel, extra="forbid"):
    name: str
    purpose: str
    """Who reads the report, and for what. Every step is told."""
    criterion: str
    """The success criterion that every plan starts with."""
    planning: str = ""
    gathering: str = ""
    writing: str = ""
    """Advice for each of those steps."""
    sections: list[Section] = []
    """What a broad question of this kind may need. The writer takes them as hints, unless `fixed_outline` is set."""
    fixed_outline: bool = False
    methodology_heading: str = "Methodology"

    @property
    def writable(self) -> list[Section]:
        return [section for section in self.sections if section.guidance]


@cache
def load_template(name: str) -> Template:
    return Template.model_validate(yaml.safe_load(prompts.read(f"{name}.yaml")))
