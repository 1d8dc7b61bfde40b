"""From TOML to a Config, with errors that name the key and the fix."""

import os
import re
import tomllib
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from .config import INPUTS, Config, Input
from .errors import BoresightError, suggestion
from .local import local_path


def load_config(source: str | os.PathLike[str] | Mapping[str, Any] = "boresight.toml") -> Config:
    """Read a config from a TOML file, or from a mapping of the same shape.

    In a mapping, a frame, an Arrow table or a DuckDB relation may stand in for a path. Paths start from the
    working folder.
    """
    if isinstance(source, Mapping):
        return _validated(source, "the config")
    return config_from(_read(Path(source)), Path(source))


def config_from(settings: Mapping[str, Any], path: Path) -> Config:
    """The config that a file would be, if it held these settings."""
    config = _validated(settings, str(path))
    config._path = path.resolve()
    config._folder = config._path.parent
    return config


def expand(text: str, called: str | None = None) -> str:
    """A path with each `${VARIABLE}` filled in. Only paths in use are expanded: the stored config is not.

    An error quotes the text, unless it is to be `called` something else.
    """
    called = called or f"The path {text!r}"

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise BoresightError(f"{called} needs the environment variable {match[1]}. Set it.")
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, text)


def store_folder(config: Config) -> Path:
    return config.folder / local_path(expand(config.store), "The store").expanduser()


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise BoresightError(
            f"There is no config at {path}. Pass --config PATH, or draft one with `boresight init FILE...`."
        ) from None
    except OSError as error:
        raise BoresightError(f"Cannot read the config {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BoresightError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BoresightError(f"{path} is not valid TOML: {error}. {_toml_advice(str(error))}") from None


def _toml_advice(error: str) -> str:
    if error.startswith("Cannot declare"):
        return "That [heading] stands higher up too. Move its lines under the first, and delete the second."
    if error.startswith("Cannot overwrite a value"):
        return "That key is set higher up too. Keep one of the two."
    return "Text needs straight quotes, and paths need forward slashes."


def _validated(settings: Mapping[str, Any], name: str) -> Config:
    try:
        return Config.model_validate(dict(settings))
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem) for problem in error.errors())
        raise BoresightError("\n  ".join([f"Mend {name}:", *problems])) from None


def _explain(problem: ErrorDetails) -> str:
    location = [part for part in problem["loc"] if not re.match(r"float$|(dict|function-\w+)?\[", str(part))]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if problem["type"] == "extra_forbidden":
        known, name = _keys_at(location[:-1]), str(location[-1])
        if name in Config.model_fields and len(location) > 1:
            return f"{key}: unknown key. If you mean the top-level {name}, move it above the first [table]."
        return (
            f"{key}: unknown key.{suggestion(name, known) or ' The keys here are ' + ', '.join(known) + '.'}"
        )
    if problem["type"] == "missing":
        example = ', as in [datasets.dev] predictions = "dev.csv"' if key == "datasets" else ""
        return f"{key}: is required. Add it{example}."
    if problem["type"] == "value_error":
        return f"{key}: {problem['msg'].removeprefix('Value error, ')}."
    if problem["type"] in ("list_type", "model_type") and len(location) == 1:
        brackets = f"[[{key}]]" if problem["type"] == "list_type" else f"[{key}]"
        return (
            f"{key}: has the wrong shape. Write a list, or tables headed {brackets}, as the reference shows."
        )
    return f"{key}: {problem['msg'].removeprefix('Input ')}, not {problem['input']!r}."


def _keys_at(location: list[int | str]) -> list[str]:
    section: type[BaseModel] = Config
    parts = iter(location)
    for part in parts:
        if part in INPUTS and section is not Config:
            return list(Input.model_fields)
        annotation: Any = section.model_fields[str(part)].annotation
        if typing.get_origin(annotation) in (list, dict):
            annotation = typing.get_args(annotation)[-1]
            next(parts)
        section = annotation
    return [field.alias or name for name, field in section.model_fields.items()]
