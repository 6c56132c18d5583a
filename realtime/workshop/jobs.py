"""Describes a job, which is a plain function that the page may call, and calls it with what a request gave.

A job takes named arguments, and returns either what JSON can hold or a `Download`. Three are never the request's
to give: `folders` has the folders of `--songbook`, `soundfont` is that option, and `upload` is the file that was sent.
"""

import importlib
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from sideman.engine.base.errors import SidemanError

Folders = tuple[Path, ...]


class Job(NamedTuple):
    function: str  # This is its module in the workshop and its name, as in "songs.rename".
    is_slow: bool = False  # Slow jobs have a process of their own. Only they may take uploads or return downloads.
    takes_upload: bool = False


class Download(NamedTuple):
    name: str  # This is the file's name for the user, whose ending gives its type.
    content: bytes


def call(function: str, given: dict[str, Any], supplied: dict[str, Any]) -> object:
    """Calls a job with the arguments that were `given` from outside, and those of the `supplied` that it wants."""
    module, _, name = function.rpartition(".")
    return call_with(getattr(importlib.import_module(f"{__package__}.{module}"), name), given, supplied)


def call_with(work: Callable[..., Any], given: dict[str, Any], supplied: dict[str, Any]) -> Any:
    parameters = inspect.signature(work).parameters
    if unknown := given.keys() - (parameters.keys() - supplied.keys()):
        raise SidemanError(f"the request should have no {min(unknown)[:40]!r}")
    arguments = {name: value for name, value in supplied.items() if name in parameters}
    for name, parameter in parameters.items():
        if name in given:
            arguments[name] = _read(name, given[name], parameter.annotation)
        elif name not in arguments and parameter.default is parameter.empty:
            raise SidemanError(f"the request has no {name!r}")
    return work(**arguments)


def _read(name: str, value: object, kind: Any) -> object:
    """Returns an argument of the right type. An address holds only text, so other values may come as their JSON."""
    if isinstance(value, str) and not _is_a(value, kind):
        try:
            value = json.loads(value)
        except (RecursionError, ValueError):
            value = ...
    if not _is_a(value, kind):
        raise SidemanError(f"the request's {name!r} is of the wrong kind")
    return value


def _is_a(value: Any, kind: Any) -> bool:
    if isinstance(kind, UnionType):
        return any(_is_a(value, choice) for choice in get_args(kind))
    if get_origin(kind) is list:
        return type(value) is list and all(_is_a(item, *get_args(kind)) for item in value)
    return kind in (Any, object) or type(value) is (get_origin(kind) or kind) or (type(value), kind) == (int, float)


def sentence(error: SidemanError | OSError) -> str:
    """Returns what went wrong, for the page."""
    text = (isinstance(error, OSError) and error.strerror) or str(error)
    return text[:1].upper() + text[1:]
