"""Reads settings from files and variables, remembering where each came from so that errors can say."""

import json
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from nightdesk.decoding import read_text
from nightdesk.errors import InputError
from nightdesk.settings.schema import CodeCaps, Config, Price, Schedules, UserConfig

log = logging.getLogger(__name__)
Model = TypeVar("Model", bound=BaseModel)

MAX_BYTES = 2**20
MAX_DEPTH = 8
_NESTED: dict[str, type[BaseModel]] = {"code_caps": CodeCaps, "schedules": Schedules, "prices": Price}


@dataclass
class Layer:
    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[tuple[str, ...], str] = field(default_factory=dict)


def snake_case(key: str) -> str:
    return re.sub(r"[-\s]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key.strip())).lower()


def from_variables(variables: Mapping[str, str], model: type[BaseModel]) -> Layer:
    layer = Layer()
    for key in model.model_fields:
        name = variable_name(key)
        if value := variables.get(name, "").strip():
            layer.values[key], layer.origins[key,] = value, name
    return layer


def variable_name(key: str) -> str:
    return "ANTHROPIC_BASE_URL" if key == "anthropic_base_url" else f"NIGHTDESK_{key.upper()}"


def from_yaml(path: Path) -> Layer:
    """Scalars stay text for pydantic to read: YAML's own guesses would make `010` eight and `no` false."""
    layer = Layer()
    if not path.is_file():
        return layer
    text = read_text(path, MAX_BYTES).replace("\u00a0", " ").replace("\u200b", "").replace("\ufeff", "")
    text = re.sub(r"(?m)(^[ \t]+|(?<=:)\t+|\t+(?=#|$))", lambda match: match[0].replace("\t", "    "), text)
    try:
        _refuse_deep_nesting(text, path)
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or "a control character"
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{where}: not valid YAML ({problem}). Write each setting as `key: value`.") from None
    if root is not None and not _is_null(root):
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path}, line {root.start_mark.line + 1}: write each setting as `key: value`.")
        layer.values = _read_mapping(root, (), path, layer)
    return layer


def _refuse_deep_nesting(text: str, path: Path) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        where = f"{path}, line {event.start_mark.line + 1}"
        if depth > MAX_DEPTH:
            raise InputError(f"{where}: nested more than {MAX_DEPTH} deep. No setting is; check the indentation.")
        if isinstance(event, yaml.AliasEvent):
            raise InputError(f"{where}: YAML aliases are not read. Write the value out, in quotes if it starts with *.")


def _is_null(node: yaml.Node) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")


def _read_mapping(node: yaml.MappingNode, trail: tuple[str, ...], path: Path, layer: Layer) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key_node, value_node in node.value:
        key = str(key_node.value) if trail == ("prices",) else snake_case(str(key_node.value))
        where = f"{path}, line {key_node.start_mark.line + 1}"
        if key == "researcher" and not trail and isinstance(value_node, yaml.MappingNode):
            values |= _read_mapping(value_node, (), path, layer)  # as project.json groups them
            continue
        if (*trail, key) in layer.origins:
            raise InputError(f"{where}: `{key}` is already set ({layer.origins[*trail, key]}). Keep one.")
        layer.origins[*trail, key] = where
        if not _is_null(value_node):
            values[key] = _read_value(value_node, (*trail, key), path, layer)
        elif trail == ("schedules",):
            values[key] = None
    return values


def _read_value(node: yaml.Node, trail: tuple[str, ...], path: Path, layer: Layer) -> object:
    if isinstance(node, yaml.MappingNode):
        return _read_mapping(node, trail, path, layer)
    if isinstance(node, yaml.SequenceNode):
        return [_read_value(item, trail, path, layer) for item in node.value if not _is_null(item)]
    return re.sub(r"^[“‘](.*)[”’]$", r"\1", node.value)


def from_project_json(path: Path) -> Layer:
    """Other tools own this file, so keys that we do not know are left alone."""
    layer = Layer()
    text = read_text(path, MAX_BYTES) if path.is_file() else ""
    if not text.strip():
        return layer
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        where = f"{path}, line {error.lineno}" if isinstance(error, json.JSONDecodeError) else path
        raise InputError(f"{where}: not valid JSON ({getattr(error, 'msg', 'too large')}). Mend it there.") from None
    top = {snake_case(key): value for key, value in document.items()} if isinstance(document, dict) else None
    if top is None or not isinstance(researcher := top.get("researcher") or {}, dict):
        raise InputError(f'{path}: expected an object such as {{"researcher": {{"enabled": true}}}}.')
    known = {key.replace("_", ""): key for key in Config.model_fields}
    for written, value in {"name": top.get("project_id"), "idPrefix": top.get("id_prefix"), **researcher}.items():
        key = known.get(snake_case(written).replace("_", ""))
        if key is None:
            log.warning("%s: researcher.%s is not a setting, and is ignored.%s", path, written, _hint(written, known))
        elif value is not None:
            line = text[: max(0, text.find(f'"{written}"'))].count("\n") + 1
            layer.values[key], layer.origins[key,] = value, f"{path}, line {line}"
    return layer


def validate(model: type[Model], *layers: Layer) -> Model:
    """Later layers win."""
    values = {key: value for layer in layers for key, value in layer.values.items()}
    origins = {key: origin for layer in layers for key, origin in layer.origins.items()}
    try:
        return model.model_validate(values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    trail = tuple(str(part) for part in error["loc"])
    known = next(trail[:size] for size in range(len(trail), 0, -1) if trail[:size] in origins)
    if error["type"] != "extra_forbidden":
        problem = f"`{'.'.join(trail)}`: {error['msg'].removeprefix('Value error, ')}."
    elif model is Config and trail[0] in {*UserConfig.model_fields, "home"}:
        problem = (
            f"a project cannot set `{trail[0]}`. Use {variable_name(trail[0])} or config.yaml under NIGHTDESK_HOME."
            + (" The project's own daily cap is `budget`." if trail[0] == "daily_budget" else "")
        )
    else:
        keys = (_NESTED[trail[0]] if len(trail) > 1 else model).model_fields
        problem = f"unknown key `{trail[-1]}`." + (_hint(trail[-1], keys) or f" The keys are: {', '.join(keys)}.")
    raise InputError(f"{origins[known]}: {problem}")


def _hint(key: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean `{match}`?" for match in get_close_matches(key[:100].lower(), list(known), n=1))
