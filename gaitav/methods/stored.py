"""Models on disk: what `gaitav train` saves, and what a run keeps of each split."""

import functools
from collections.abc import Collection
from typing import Any

from gaitav.errors import GaitavError
from gaitav.inputs.sources import MODALITIES
from gaitav.io.models import READY_MADE_PREFIX, read_model, write_model
from gaitav.io.paths import AnyPath, as_path
from gaitav.methods import format1
from gaitav.methods.allowed_classes import OWN_MODULE, Classes
from gaitav.methods.model import Model
from gaitav.methods.ready_made import ALL, FOLDERS, as_one

__all__ = ["load_model", "save_model", "split_folder"]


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
    card = model.card | {"imports": sorted({each.name for each in named if each} - {OWN_MODULE})}
    write_model(
        as_path(folder),
        card,
        card_page(card),
        parts | {"trained_on": model.trained_on, "domains": model.domains},
    )


def load_model(
    folder: AnyPath | str = ALL, split: int | None = None, allow_import: Collection[str] = ()
) -> Model:
    """Reads JSON and plain arrays. Nothing in the folder is run, and nothing in it depends on a device.

    Args:
      folder: a model's, or a finished run's or sweep's; or a ready-made model's name: `gaitav:pocket`, `gaitav:voice`,
        `gaitav:face`, or by default `gaitav:all` for the three as one.
      split: which of a run's models; by default the first.
      allow_import: your own Flax modules that the model may name, as `package.module:Class`.
    """
    if str(folder) == ALL:
        return as_one({name: load_model(own, split) for name, own in FOLDERS.items()})
    if (name := str(folder).removeprefix(READY_MADE_PREFIX)) != str(folder):
        if name not in FOLDERS:
            known = ", ".join([*(READY_MADE_PREFIX + each for each in FOLDERS), ALL])
            raise GaitavError(f"there is no ready-made model {folder}; choose from {known}")
        folder = FOLDERS[name]
    folder, classes = as_path(folder), Classes(allow_import)
    if (folder / "run.json").exists():
        from gaitav.io.runs import read_results  # loads locks, which other models do without

        results = read_results(folder)
        seeds = results["config"]["seeds"]
        if (split := seeds[0] if split is None and seeds else split) not in seeds:
            raise GaitavError(f"{folder} holds no model for split {split}, only for {seeds}")
        if results["format"] == 1:
            return format1.model_of_run(folder, results, int(split or 0), classes.module)
        if not split_folder(folder, split or 0).exists():
            raise GaitavError(
                f"{folder} holds no model: a run keeps those of gaitav's own networks, robust and Flax modules only"
            )
        folder = split_folder(folder, split or 0)
    elif split is not None:
        raise GaitavError(f"{folder} is no run, so it has no split {split}")
    card, builders, version = read_model(folder)
    if not builders.keys() & set(MODALITIES):
        raise GaitavError(f"{folder}: the model is damaged: it holds no system")
    if version == 1:
        return format1.model_of_folder(folder, card, builders)
    for name in card["imports"]:
        classes.check(name)
    systems = {name: functools.cache(functools.partial(builders[name], classes)) for name in builders}
    trained_on = systems.pop("trained_on")()
    domains = systems.pop("domains")() if "domains" in systems else {}
    return Model(card, systems, trained_on, domains)


def _without_code(system: Any) -> Any:
    if getattr(system, "module", None) is None:
        return system
    from gaitav.methods.plugins import plugin_of

    return system._replace(module=plugin_of(system.module))
