"""Imports point one way, and the public interface stays small."""

import ast
import tomllib

import boresight.pipeline
import pytest
from projects import ROOT

LAYERS = [
    {"cli"},
    {"demo"},
    {"sets"},
    {"flow"},
    {"run_result"},
    {"glance", "report", "steps"},
    {"causes", "ranking", "ladder"},
    {"protected", "results"},
    {"tally", "store", "figures"},
    {"prepare", "draft"},
    {"plan"},
    {"tasks"},
    {"engines"},
    {"inputs"},
    {"config_file"},
    {"config", "local", "room"},
    {"measure", "errors", "interrupts", "toml_text", "urls"},
    {"checks", "sql"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
SOURCES = sorted(
    path.relative_to(ROOT) for top in ("pipeline", "checks", "sql") for path in (ROOT / top).rglob("*.py")
)


def part(names):
    """Of a module's dotted names below `boresight`."""
    return names[1] if names[0] == "pipeline" else names[0]


def imports(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((None, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield None, node.module
        elif isinstance(node, ast.ImportFrom):
            package = [*path.parts[: -node.level], *filter(None, (node.module or "").split("."))]
            yield from ((part([*package, alias.name]), None) for alias in node.names)


def test_imports_point_down():
    upward = []
    for path in SOURCES:
        own = part(path.with_suffix("").parts)
        for ours, outside in imports(path) if own != "__init__" else ():
            if (ours and ours != own and DEPTH[ours] <= DEPTH[own]) or (outside or "").startswith(
                "boresight"
            ):
                upward.append(f"{path} imports {ours or outside}")
    assert not upward


@pytest.mark.parametrize("folder", ["checks", "pipeline/measure"])
def test_judging_and_measuring_touch_nothing_outside(folder):
    used = {
        outside.partition(".")[0]
        for path in SOURCES
        if path.is_relative_to(folder)
        for _, outside in imports(path)
        if outside
    }
    assert used
    assert not used & {"duckdb", "pyspark", "pathlib", "os", "io", "rich", "typer"}


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {".".join(("boresight", *path.parent.parts)) for path in SOURCES}


def test_the_public_interface():
    names = ["BoresightError", "Config", "Result", "load_config", "query", "run"]
    assert boresight.pipeline.__all__ == names
    assert [getattr(boresight.pipeline, name).__name__ for name in names] == names
