"""Models and runs of format 1, as today's `Model`. They give the answers that they always gave, and no intervals."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.paths import AnyPath
from gaitav.methods.allowed_classes import Classes
from gaitav.methods.model import Model, Part
from gaitav.targets import AGE_GROUP, DEFAULT_TARGETS, GENDER

__all__ = ["model_of_folder", "model_of_run"]

_TASKS = {"gender": "gender", "age": "age_group", "years": "age"}  # by the start of an experiment's name


def model_of_folder(folder: AnyPath, card: dict[str, Any], builders: Mapping[str, Callable]) -> Model:
    def parts(modality: str) -> list[Part]:
        if modality == "gait":
            return builders[modality](Classes(Walker=_walker, GaitSystem=_gait_parts))
        from gaitav.methods.robust import RobustFace, RobustVoice
        from gaitav.methods.simple import PerTarget

        method = (RobustVoice if modality == "voice" else RobustFace)().for_prediction()
        return [Part(PerTarget(method, (GENDER,), ((builders[modality](Classes()),),), (1.0,)), ("gender",))]

    if (
        not isinstance(card.get("weights"), dict)
        or card["weights"].keys() != builders.keys()
        or "synthetic" not in card
    ):
        raise GaitavError(f"{folder}: the model is damaged: its card does not describe its systems")
    page = (folder / "card.md").read_text("utf-8") if (folder / "card.md").exists() else ""
    card = card | _card(card["data"], card["synthetic"], page) | {"weights": {"gender": card["weights"]}}
    return Model(card, {name: functools.cache(functools.partial(parts, name)) for name in builders})


def model_of_run(folder: AnyPath, results: Mapping[str, Any], split: int, build_module: Callable) -> Model:
    """From the checkpoints of a gait run, or of a sweep's winners."""
    if "experiments" not in results:
        raise GaitavError(
            f"{folder} is an audio-visual run of format 1, which keeps no model: run its command again"
        )
    names = [*results["config"]["experiments"], *["years"] * ("years" in results)]
    stored = dict.fromkeys(names, (folder, results["config"]["model"], results.get("calibration")))
    if sweep := results.get("sweep"):
        trials = {trial["name"]: trial for trial in sweep["trials"]}
        won = {name: trials[sweep["winners"][name][str(split)]] for name in names}
        stored = {
            name: (
                folder / "trials" / t["name"],
                t.get("model") or stored[name][1] | t["values"],
                t.get("calibration"),
            )
            for name, t in won.items()
        }
    counts = [(folder / "trials" / t["name"], t["networks"]) for t in won.values()] if sweep else []
    for place, count in counts or [(folder, results["training"]["networks"])]:
        if (present := len(list(place.glob("networks/*/*")))) < count:
            raise GaitavError(
                f"{place} has {present} of its {count} networks: run its command again to train the others"
            )
    parts, load = [], functools.cache(lambda place, name: _system(*stored[name], split, name, build_module))
    for name in names:
        place, _, slopes = stored[name]
        first = next(other for other in names if stored[other][0] == place) if slopes else name
        task = name.partition("_")[0]
        chosen = (
            f"{task}_all" if f"{task}_all" in names else next(each for each in names if each.startswith(task))
        )
        parts.append(Part(load(place, first), (_TASKS[task],) * (name == chosen), (name,)))
    page = f"# Model card\n\nSplit {split} of a gait run, whose report has its figures.\n"
    return Model(
        _card(results["data"]["source"], results["data"]["synthetic"], page), {"gait": lambda: parts}
    )


def _card(data: str, synthetic: bool, page: str) -> dict[str, Any]:
    return {
        "data": data,
        "synthetic": synthetic,
        "page": page,
        "targets": DEFAULT_TARGETS,
        "weights": {},
        "withheld": {},
    }


def _gait_parts(walker: Any, tasks: tuple[bool, ...]) -> list[Part]:
    return [
        Part(walker, tuple(target.name for target, had in zip(DEFAULT_TARGETS, tasks, strict=True) if had))
    ]


def _walker(sizes: Any, variables: Any, slopes: Any) -> Any:
    from gaitav.gait.walker import Walker
    from gaitav.training.heads import head_settings

    settings = {
        f"target_{n}": head_settings(each, np.zeros(0), False) for n, each in enumerate(DEFAULT_TARGETS)
    }
    slopes = np.array(slopes, float)
    return Walker(sizes, variables, np.append(slopes, slopes[1] + np.inf), settings)


def _system(
    folder: AnyPath, model: Mapping, slopes: Any, split: int, experiment: str, build_module: Callable
) -> Any:
    import jax

    from gaitav.gait.classifier import Recipe
    from gaitav.gait.per_experiment import WindowModel
    from gaitav.gait.sun import SunNetwork, SunSizes
    from gaitav.gait.walk_network import WalkSizes
    from gaitav.io.checkpoints import FINAL, load_checkpoint

    def settings(kind: Any) -> Any:
        named = {field.name: model[field.name] for field in dataclasses.fields(kind) if field.name in model}
        return kind(
            **{name: tuple(value) if isinstance(value, list) else value for name, value in named.items()}
        )

    if not slopes:
        stored = load_checkpoint(folder / "networks" / experiment / f"split_{split}" / FINAL)
        name = model.get("model", model.get("name"))
        module = SunNetwork(settings(SunSizes)) if name == "sun" else build_module(name, {})
        target = GENDER if experiment.startswith("gender") else AGE_GROUP
        return WindowModel(module, settings(Recipe), target, stored["settings"], stored["variables"])
    ensemble = folder / "networks" / f"split_{split}"
    count = len(list(ensemble.glob("member_*")))
    members = [load_checkpoint(ensemble / f"member_{member}" / FINAL)["variables"] for member in range(count)]
    return _walker(
        settings(WalkSizes), jax.tree.map(lambda *leaves: np.stack(leaves), *members), slopes[str(split)]
    )
