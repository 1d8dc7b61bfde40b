"""Holds a command's outputs off the inputs of any config that is at hand."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import BoresightError
from . import options


def refuse_to_overwrite(
    targets: Iterable[Path], flag: str, config: Path | None, store: Path | None, *, are_data: bool = False
) -> None:
    """Raises if writing a target would harm a protected file. With `are_data`, the targets are tables themselves."""
    from ..protected import why_protected

    paths = [config or options.DEFAULT_CONFIG]
    if store:
        paths.append(store.expanduser().parent / options.DEFAULT_CONFIG)
    configs = []
    for path in paths:
        with suppress(BoresightError):  # a command that needs the config says what is wrong with it
            configs.append(options.load(path))
    for target in targets:
        if why := why_protected(target, configs, paths, is_data=are_data):
            raise BoresightError(f"{target} {why}, and is never overwritten. Pass another {flag}.")
