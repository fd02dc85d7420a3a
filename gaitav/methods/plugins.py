"""A user's own network, named as `package.module:attribute`."""

import hashlib
import inspect
import pkgutil
import re

import flax.linen as nn

from gaitav.errors import GaitavError

__all__ = ["describe_module", "load_module"]


def load_module(name: str) -> nn.Module:
    """Imports a Flax module, or a class or function that makes one when called without arguments."""
    if ":" not in name:
        raise GaitavError(
            f"unknown model {name!r}: name sun, best, fast, or your own as package.module:Class"
        )
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise GaitavError(f"cannot import the model {name}: {error}") from error
    try:
        module = found if isinstance(found, nn.Module) else found()
    except TypeError as error:
        raise GaitavError(f"cannot call the model {name} without arguments: {error}") from error
    if not isinstance(module, nn.Module):
        raise GaitavError(f"the model {name} is a {type(module).__name__}, not a flax.linen.Module")
    return module


def describe_module(module: nn.Module) -> dict[str, str]:
    """What tells one user's network from another, so that an edited one never resumes the old one's run."""
    try:
        source = inspect.getsource(inspect.getmodule(type(module)) or type(module))
    except (OSError, TypeError):  # typed into a notebook or a shell
        source = ""
    return {
        "name": f"{type(module).__module__}:{type(module).__qualname__}",
        "attributes": " ".join(re.sub(r" at 0x[0-9a-f]+", "", repr(module)).split()),
        "source": hashlib.sha256(source.encode()).hexdigest(),
    }
