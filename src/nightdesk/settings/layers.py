"""Reads settings from files and variables, remembering where each came from so that errors can say."""

import json
import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from nightdesk.decoding import read_text
from nightdesk.errors import InputError
from nightdesk.secrets import KEY_VARIABLES
from nightdesk.settings.schema import CodeCaps, Config, Price, ProviderSettings, Schedules, UserConfig

log = logging.getLogger(__name__)
Model = TypeVar("Model", bound=BaseModel)

MAX_BYTES = 2**20
MAX_YAML_BYTES = 2**16  # every command parses it, and PyYAML takes twenty seconds over a megabyte
MAX_DEPTH = 8
_NESTED: dict[str, type[BaseModel]] = {
    "code_caps": CodeCaps,
    "schedules": Schedules,
    "prices": Price,
    "providers": ProviderSettings,
}
_NAMED_BY_USER = (("prices",), ("providers",))
_VENDORS_VARIABLES = ("anthropic_base_url", "anthropic_workspace_id", "openai_base_url")
_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)
_LAYOUT_TABS = re.compile(r"^[ \t]+|(?<=[:-])\t+|(?<!\t)\t++(?=#|$)", re.MULTILINE)
_JSON_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_JSON_COMMENT = re.compile(_JSON_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_JSON_LAST_COMMA = re.compile(_JSON_STRING + r"|,(?=\s*+[}\]])", re.DOTALL)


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
        if value := _unquoted(variables.get(name, "").replace("\u00a0", " ").strip()):
            layer.values[key], layer.origins[key,] = value, name if os.environ.get(name) else f".env, {name}"
    if model is Config:
        _warn_of_misspelt(variables)
    return layer


def _warn_of_misspelt(variables: Iterable[str]) -> None:
    """A slip in NIGHTDESK_BUDGET must not quietly leave the default in force."""
    keys = [*Config.model_fields, *UserConfig.model_fields, "home"]
    for name in variables:
        key = name.lower().removeprefix("nightdesk_")
        if key != name.lower() and name not in map(variable_name, keys):
            for meant in get_close_matches(key[:100], keys, n=1, cutoff=0.8):
                log.warning("%s is not a setting, and is ignored. Did you mean %s?", name, variable_name(meant))


def _unquoted(text: str) -> str:
    """Curly quotes are what a word processor made of plain ones."""
    return re.sub(r"^[“‘](.*)[”’]$", r"\1", text)


def variable_name(key: str) -> str:
    return key.upper() if key in _VENDORS_VARIABLES else f"NIGHTDESK_{key.upper()}"


def from_yaml(path: Path) -> Layer:
    """Scalars stay text for pydantic to read: YAML's own guesses would make `010` eight and `no` false."""
    layer = Layer()
    if not path.is_file():
        for misnamed in filter(Path.is_file, map(path.with_suffix, (".yml", ".yaml.txt"))):
            raise InputError(f"{misnamed} is not read under that name. Rename it to {path.name}.")
        return layer
    text = read_text(path, MAX_YAML_BYTES).replace("\u00a0", " ").replace("\u200b", "").replace("\ufeff", "")
    root = _compose(_FENCE.sub("", text), path)
    if root is not None and not _is_null(root):
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path}, line {root.start_mark.line + 1}: write each setting as `key: value`.")
        layer.values = _read_mapping(root, (), path, layer)
    return layer


def _compose(text: str, path: Path) -> yaml.Node | None:
    """YAML forbids tabs, which editors put in all the same. A tab is as wide as makes the lines line up."""
    for width in (4, 2, 8) if "\t" in text else (4,):
        spaced = _LAYOUT_TABS.sub(partial(_expand_tabs, width), text)
        try:
            _refuse_deep_nesting(spaced, path)
            root: yaml.Node | None = yaml.compose(spaced, yaml.SafeLoader)
            return root
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
    where = f"{path}, line {mark.line + 1}" if mark else path
    raise InputError(
        f"{where}: not valid YAML ({problem}). Write each setting as `key: value`, indented evenly, "
        "and a value with * or \\ in single quotes."
    )


def _expand_tabs(width: int, match: re.Match[str]) -> str:
    return match[0].expandtabs(width)


def _refuse_deep_nesting(text: str, path: Path) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        where = f"{path}, line {event.start_mark.line + 1}" if event.start_mark else path
        if depth > MAX_DEPTH:
            raise InputError(f"{where}: nested more than {MAX_DEPTH} deep. No setting is; check the indentation.")
        if isinstance(event, yaml.AliasEvent):
            raise InputError(f"{where}: YAML aliases are not read. Write the value out, in quotes if it starts with *.")


def _is_null(node: yaml.Node) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")


def _read_mapping(node: yaml.MappingNode, trail: tuple[str, ...], path: Path, layer: Layer) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key_node, value_node in node.value:
        key = str(key_node.value) if trail in _NAMED_BY_USER else snake_case(str(key_node.value))
        where = f"{path}, line {key_node.start_mark.line + 1}"
        if node.flow_style and _is_null(value_node) and not value_node.value:  # as `{simple: 0,50}` leaves `50`
            raise InputError(f"{where}: `{key}` has no value. Write {{key: value, ...}}, with cents after a point.")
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
    return _unquoted(node.value)


def from_project_json(path: Path) -> Layer:
    """Other tools own this file, so keys that we do not know are left alone."""
    layer = Layer()
    text = read_text(path, MAX_BYTES) if path.is_file() else ""
    if not text.strip():
        return layer
    try:
        document = json.loads(_strict_json(text))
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
            hint = _hint(snake_case(written), Config.model_fields)
            log.warning("%s: researcher.%s is not a setting, and is ignored.%s", path, written, hint)
        elif (value := value.strip() if isinstance(value, str) else value) not in (None, ""):
            line = text[: max(0, text.find(f'"{written}"'))].count("\n") + 1
            layer.values[key], layer.origins[key,] = value, f"{path}, line {line}"
    return layer


def _strict_json(text: str) -> str:
    """Without the comments and trailing commas that editors allow. Lines keep their numbers."""
    text = _FENCE.sub("", text)
    for extra in (_JSON_COMMENT, _JSON_LAST_COMMA):
        text = extra.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return text


def validate(model: type[Model], *layers: Layer) -> Model:
    """Later layers win, key by key also within a group such as `code_caps`."""
    values: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.values.items():
            both_groups = isinstance(value, dict) and isinstance(values.get(key), dict)
            values[key] = values[key] | value if both_groups else value
    origins = {key: origin for layer in layers for key, origin in layer.origins.items()}
    try:
        return model.model_validate(values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    trail = tuple(str(part) for part in error["loc"])
    known = next(trail[:size] for size in range(len(trail), 0, -1) if trail[:size] in origins)
    if error["type"] in ("model_type", "dict_type") and trail[0] in _NESTED:
        problem = (
            f"`{'.'.join(trail)}` is a group. Write it in a settings file, with `key: value` lines indented below."
        )
    elif error["type"] != "extra_forbidden":
        problem = f"`{'.'.join(trail)}`: {error['msg'].removeprefix('Value error, ')}."
    elif trail[0].upper() in KEY_VARIABLES:
        problem = f"keys do not belong in a settings file. Set {trail[0].upper()} in the environment or in .env."
    elif model is Config and trail[0] in {*UserConfig.model_fields, "home"}:
        variable = "" if trail[0] in _NESTED else f"{variable_name(trail[0])} or "
        problem = f"a project cannot set `{trail[0]}`. Use {variable}config.yaml under NIGHTDESK_HOME."
        problem += " The project's own daily cap is `budget`." if trail[0] == "daily_budget" else ""
    else:
        keys = (_NESTED[trail[0]] if len(trail) > 1 else model).model_fields
        problem = f"unknown key `{trail[-1]}`." + (_hint(trail[-1], keys) or f" The keys are: {', '.join(keys)}.")
    raise InputError(f"{origins[known]}: {problem}")


def _hint(key: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean `{match}`?" for match in get_close_matches(key[:100].lower(), list(known), n=1))
