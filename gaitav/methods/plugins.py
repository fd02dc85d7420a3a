"""A user's own code, named as `package.module:attribute`, and what tells one version of any code from another."""

import dataclasses
import hashlib
import importlib
import inspect
import pkgutil
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import flax.linen as nn

from gaitav.errors import GaitavError
from gaitav.io.fingerprint import fingerprint_value
from gaitav.methods.base import describe_value
from gaitav.methods.modules import FromNnx

__all__ = [
    "Plugin",
    "as_module",
    "build",
    "describe_module",
    "fingerprint_code",
    "import_named",
    "plain_arguments",
    "plugin_of",
]

_OURS = ("parent", "name", "rngs", "channels", "outputs")  # arguments that Flax or gaitav gives
_IMPORT = re.compile(r"^\s*from (gaitav[\w.]*) import (\w+)?", re.MULTILINE)
_DECIDES_NOTHING = (
    "gaitav.io",
    "gaitav.errors",
    "gaitav.cluster",
    "gaitav.progress",
    "gaitav.methods.allowed_classes",
)


class Plugin(NamedTuple):
    """A module as a stored model names it."""

    name: str
    arguments: Mapping[str, Any]


def import_named(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise GaitavError(f"cannot import {name}: {error}") from error


def plain_arguments(found: Any) -> dict[str, Any]:
    """The arguments of a class or function that a flag can give, with their defaults."""
    if not (inspect.isclass(found) or inspect.isfunction(found)):
        return {}
    defaults = {name: each.default for name, each in _parameters(found).items() if name not in _OURS}
    return {name: value for name, value in defaults.items() if value is None or _is_plain(value)}


def build(name: str, arguments: Mapping[str, Any]) -> Any:
    """What the name stands for: an object, or what a class or function makes of the arguments."""
    found = import_named(name)
    if _is_nnx(found):
        return FromNnx(found, tuple(sorted(arguments.items())))
    if not (inspect.isclass(found) or inspect.isfunction(found)):
        return found
    try:
        return found(**{**({"outputs": 2} if "outputs" in _parameters(found) else {}), **arguments})
    except TypeError as error:
        raise GaitavError(f"cannot call {name} without arguments, so give them defaults: {error}") from error


def as_module(given: Any) -> Any:
    """An NNX class as a Linen module. Anything else stays as it is."""
    if _is_nnx(type(given)):
        raise GaitavError(
            "give an NNX module's class, not an instance: each network needs its own first weights"
        )
    return FromNnx(given) if _is_nnx(given) else given


def plugin_of(module: nn.Module) -> Plugin | None:
    """None if an argument is more than JSON holds, such as a function or another module."""
    kind = _class_of(module)
    fields = [each for each in dataclasses.fields(module) if each.name not in _OURS]
    changed = {each.name: value for each in fields if (value := getattr(module, each.name)) != each.default}
    arguments = dict(module.arguments) if isinstance(module, FromNnx) else changed
    ours = kind.__module__.startswith("gaitav.")
    return Plugin(_name(kind), arguments) if ours or all(map(_is_plain, arguments.values())) else None


def describe_module(module: nn.Module) -> dict[str, str]:
    """What tells one user's network from another, so that an edited one never resumes the old one's run."""
    kind = _class_of(module)
    return {
        "name": _name(kind),
        "attributes": describe_value(module),
        "source": hashlib.sha256(_source(kind).encode()).hexdigest(),
    }


def fingerprint_code(objects: Iterable[Any]) -> str:
    """Of the files that define these classes or functions, and of those of gaitav that they import, however deep."""
    sources = {each.__module__: _source(each) for each in objects}
    waiting, root = list(sources.values()), Path(str(importlib.import_module("gaitav").__file__)).parents[1]
    while waiting:
        for package, first in _IMPORT.findall(waiting.pop()):
            for name in {package, f"{package}.{first}"} - sources.keys() - {"gaitav"}:
                path = root / name.replace(".", "/")
                path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
                if path.is_file() and not name.startswith(_DECIDES_NOTHING):
                    sources[name] = path.read_text("utf-8")
                    waiting.append(sources[name])
    return fingerprint_value(sorted(sources.values()))


def _source(found: Any) -> str:
    try:
        return inspect.getsource(inspect.getmodule(found) or found)
    except (OSError, TypeError):  # typed into a notebook or a shell: only the compiled functions are at hand
        codes = [
            each.__code__ for each in map(inspect.unwrap, vars(found).values()) if inspect.isfunction(each)
        ]
        return re.sub(
            r"<code .*?>", "", repr([(each.co_code, each.co_consts, each.co_names) for each in codes])
        )


def _parameters(found: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(found.__init__ if _is_nnx(found) else found).parameters
    except ValueError:  # a class written in C
        return {}


def _class_of(module: nn.Module) -> type:
    return module.kind if isinstance(module, FromNnx) else type(module)


def _name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _is_nnx(found: Any) -> bool:
    return inspect.isclass(found) and any(base.__module__.startswith("flax.nnx") for base in found.__mro__)


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if type(value) is tuple else type(value) in (bool, int, float, str)
