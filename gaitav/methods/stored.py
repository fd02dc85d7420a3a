"""Models on disk: what `gaitav train` saves, and what a run keeps of each split."""

import functools
import importlib
from collections.abc import Callable, Collection, Mapping
from typing import Any

from gaitav.cluster import process_number
from gaitav.errors import GaitavError
from gaitav.inputs.sources import MODALITIES
from gaitav.io.models import read_model, write_model
from gaitav.io.paths import AnyPath, as_path, remove_folder
from gaitav.methods.base import Answers, Fit
from gaitav.methods.model import Model

__all__ = ["load_model", "module_builder", "remembered", "save_model", "split_folder"]

# The only classes that a stored model may hold. Each one's module loads when a model names it.
_CLASSES = {
    "Part": "gaitav.methods.model",
    "Target": "gaitav.targets",
    "Walker": "gaitav.gait.walker",
    "WalkSizes": "gaitav.gait.walk_network",
    "WindowModel": "gaitav.gait.per_experiment",
    "Recipe": "gaitav.gait.classifier",
    "SunSizes": "gaitav.gait.sun",
    "PerTarget": "gaitav.methods.simple",
    "RobustVoice": "gaitav.methods.robust",
    "RobustFace": "gaitav.methods.robust",
    "RobustModel": "gaitav.audio_visual.robust",
}
_OWN_MODULE = "gaitav.gait.sun:SunNetwork"


class _Classes(dict):
    def __init__(self, allowed: Collection[str] = (), **others: Any) -> None:
        super().__init__(others)
        self.allowed = allowed

    def __missing__(self, name: str) -> Any:
        if name == "Plugin":
            return module_builder(self.allowed)
        return getattr(importlib.import_module(_CLASSES[name]), name)


def split_folder(run: AnyPath, split: int) -> AnyPath:
    return run / "models" / f"split_{split}"


def save_model(model: Model, folder: AnyPath | str) -> None:
    """Writes a new or empty folder, or replaces the model in one. It refuses any other."""
    from gaitav.report.card import card_page  # predicting does without

    if model.card.get("unstorable"):
        raise GaitavError(
            f"{model.card['unstorable']} cannot be saved: a stored model holds arrays, and never code"
        )
    parts: dict[str, Any] = {
        modality: [part._replace(system=_without_code(part.system)) for part in system()]
        for modality, system in model.systems.items()
    }
    named = [getattr(part.system, "module", None) for each in parts.values() for part in each]
    card = model.card | {"imports": sorted({each.name for each in named if each} - {_OWN_MODULE})}
    write_model(as_path(folder), card, card_page(card), parts | {"trained_on": model.trained_on})


def load_model(folder: AnyPath | str, split: int | None = None, allow_import: Collection[str] = ()) -> Model:
    """Reads JSON and plain arrays. Nothing in the folder is run, and nothing in it depends on a device.

    Args:
      folder: a model's, or a finished run's or sweep's.
      split: which of a run's models; by default the first.
      allow_import: your own Flax modules that the model may name, as `package.module:Class`.
    """
    from gaitav.methods import format1

    folder, allowed = as_path(folder), [allow_import] if isinstance(allow_import, str) else allow_import
    if (folder / "run.json").exists():
        from gaitav.io.runs import read_results  # loads locks, which other models do without

        results = read_results(folder)
        seeds = results["config"]["seeds"]
        if (split := seeds[0] if split is None and seeds else split) not in seeds:
            raise GaitavError(f"{folder} holds no model for split {split}, only for {seeds}")
        if results["format"] == 1:
            return format1.model_of_run(folder, results, int(split or 0), module_builder(allowed))
        if not split_folder(folder, split or 0).exists():
            raise GaitavError(
                f"{folder} holds no model: a run keeps those of best, fast, sun, robust and Flax modules only"
            )
        folder = split_folder(folder, split or 0)
    elif split is not None:
        raise GaitavError(f"{folder} is no run, so it has no split {split}")
    card, builders, version = read_model(folder)
    if not builders.keys() & set(MODALITIES):
        raise GaitavError(f"{folder}: the model is damaged: it holds no system")
    if version == 1:
        return format1.model_of_folder(folder, card, builders, _Classes)
    for name in card["imports"]:
        _check_allowed(name, allowed)
    classes = _Classes(allowed)
    systems = {name: functools.cache(functools.partial(builders[name], classes)) for name in builders}
    trained_on = systems.pop("trained_on")()
    return Model(card, systems, trained_on)


def module_builder(allowed: Collection[str]) -> Callable[[str, Mapping[str, Any]], Any]:
    def built(name: str, arguments: Mapping[str, Any]) -> Any:
        from gaitav.methods.plugins import build

        _check_allowed(name, allowed)
        return build(name, arguments)

    return built


def remembered(folder: AnyPath, storable: bool, fit: Callable[[], tuple[Any, Answers]]) -> Fit:
    """A fit that is no network's, kept in `folder` so that a killed run resumes. A damaged one is made again."""
    try:
        _, stored, _ = read_model(folder)
    except GaitavError:
        system, answers = fit()
        if not process_number():
            remove_folder(folder)
            write_model(folder, {}, "", {"system": system if storable else None, "answers": answers})
        return Fit(lambda: system, answers)
    return Fit(lambda: stored["system"](_Classes()) or fit()[0], stored["answers"]({}))


def _check_allowed(name: str, allowed: Collection[str]) -> None:
    if name not in (_OWN_MODULE, *allowed):
        raise GaitavError(
            f"the model needs the code {name!r}: if you trust it, give that name as --allow_import"
        )


def _without_code(system: Any) -> Any:
    if getattr(system, "module", None) is None:
        return system
    from gaitav.methods.plugins import plugin_of

    return system._replace(module=plugin_of(system.module))
