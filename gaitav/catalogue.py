"""Methods and corpora by name, as the commands take them."""

import dataclasses
import importlib
from collections.abc import Mapping
from typing import Any

import flax.linen as nn

from gaitav.errors import GaitavError
from gaitav.gait.classifier import Recipe
from gaitav.gait.joint import PRESETS, Joint
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.sun import SunNetwork, SunSizes
from gaitav.inputs.sources import MODALITIES
from gaitav.io.recordings import Corpus
from gaitav.methods.base import Method
from gaitav.methods.plugins import as_module, build, import_named
from gaitav.methods.robust import RobustFace, RobustVoice

__all__ = [
    "BUILDERS",
    "RECIPES",
    "as_method",
    "default_methods",
    "fused_names",
    "load_corpus",
    "make_method",
    "method_configs",
]

RECIPES = ("sun", "best", "fast")  # also the ways to train a user's Flax module
BUILDERS = {
    "ou_isir": "OuIsir",
    "banca": "Banca",
    "ravdess": "Ravdess",
    "librispeech_london": "LibrispeechLondon",
    "synthetic_gait": "SyntheticGait",
    "synthetic_audio_visual": "SyntheticAudioVisual",
}
_ROBUST = {"robust_voice": RobustVoice(), "robust_face": RobustFace()}


def method_configs(name: str) -> list[Any]:
    """The dataclasses that hold a built-in method's settings, with its defaults."""
    if name in PRESETS:
        return [PRESETS[name].sizes, PRESETS[name].recipe]
    if name in _ROBUST:
        return [_ROBUST[name]]
    if name == "minirocket":
        from gaitav.methods.estimator import Series  # loads scikit-learn

        return [Series()]
    return [SunSizes(), Recipe()] if name == "sun" else []


def make_method(
    name: str,
    settings: Mapping[str, Any] | None = None,
    recipe: str = "best",
    arguments: Mapping[str, Any] | None = None,
) -> Method:
    """A built-in method, or `package.module:Name` of your own.

    That is a Flax module, a `Method`, or a scikit-learn or aeon estimator, which `voice/` or `face/` may precede.

    Args:
      settings: other values for the fields of `method_configs`. Those that it lacks are ignored.
      recipe: how a Flax module of your own is trained.
      arguments: for your own class or function.
    """

    def configs(of: str) -> list[Any]:
        given = settings or {}
        return [
            dataclasses.replace(c, **{n: given[n] for n in vars(c) if n in given}) for c in method_configs(of)
        ]

    if name in _ROBUST:
        return configs(name)[0]
    if name in RECIPES:
        sizes, training = configs(name)
        return PerExperiment(SunNetwork(sizes), training) if name == "sun" else Joint(sizes, training)
    if name == "minirocket":
        from gaitav.methods.estimator import minirocket

        return minirocket(*configs(name))
    if ":" not in name:
        from gaitav.audio_visual.paper_system import PAPER_METHODS

        if name in PAPER_METHODS:
            return PAPER_METHODS[name]
        known = ", ".join([*RECIPES, *_ROBUST, "minirocket", *PAPER_METHODS])
        raise GaitavError(f"unknown model {name!r}: name {known}, or your own as package.module:Class")
    modality, _, name = name.rpartition("/")
    method = as_method(build(name, arguments or {}), recipe, settings, modality or "gait")
    if modality not in ("", method.modality):
        raise GaitavError(f"{name} is a method for {method.modality}, not for {modality}")
    return method


def as_method(
    given: Any, recipe: str = "best", settings: Mapping[str, Any] | None = None, modality: str = "gait"
) -> Method:
    """From a `Method`, a method's name, a Flax module, or an estimator for this modality."""
    if isinstance(given, Method | str):
        return given if isinstance(given, Method) else make_method(given, settings)
    if isinstance(given := as_module(given), nn.Module):
        return dataclasses.replace(make_method(recipe, settings), module=given)  # type: ignore[type-var]
    if hasattr(given, "get_params") and modality in MODALITIES:
        from gaitav.methods.estimator import Estimator, Series

        series = {name: value for name, value in (settings or {}).items() if name in vars(Series())}
        return Estimator(given, None, modality, Series(**series))
    raise GaitavError(
        f"the model is a {type(given).__name__}, not a Flax module, a gaitav.Method or an estimator for {modality}"
    )


def fused_names(name: str) -> list[str]:
    """The methods of a name such as `fast+robust`."""
    return [each for part in name.split("+") for each in (_ROBUST if part == "robust" else [part])]


def default_methods(
    corpus: Corpus, gait: str = "best", settings: Mapping[str, Any] | None = None
) -> list[Method]:
    """Ours, for each modality that the corpus may hold."""
    kinds = {
        kind for each in corpus.recordings for kind in (*each.inputs, *["gait"] * (each.signal is not None))
    }
    names = {"gait": gait, "voice": "robust_voice", "face": "robust_face"}
    return [make_method(name, settings) for modality, name in names.items() if kinds & {modality, "file"}]


def load_corpus(
    name: str, data_dir: Any = None, *, part: str | None = None, model: str = "best", **options: Any
) -> Corpus:
    """A corpus of `BUILDERS`, or what `package.module:function` makes of the `data_dir`.

    Args:
      part: OU-ISIR's.
      model: the gait model, for which OU-ISIR may add walks to train on.
      options: `subjects` and `seed` of a synthetic corpus; OU-ISIR's `training_parts`.
    """
    synthetic, options = (
        name.startswith("synthetic"),
        {key: each for key, each in options.items() if each is not None},
    )
    flags = {"data_dir": data_dir, "part": part, **options}
    allowed = (
        ("subjects", "seed") if synthetic else ("data_dir", *["part", "training_parts"] * (name == "ou_isir"))
    )
    if unused := [flag for flag, value in flags.items() if value is not None and flag not in allowed]:
        flag = f"synthetic_{unused[0]}" if unused[0] in ("subjects", "seed") else unused[0]
        raise GaitavError(f"--{flag} does not apply to the data set {name}")
    if ":" in name:
        if not isinstance(corpus := import_named(name)(*[data_dir] * (data_dir is not None)), Corpus):
            raise GaitavError(f"{name} gave a {type(corpus).__name__}, not a gaitav.Corpus")
        return corpus
    if name not in BUILDERS:
        raise GaitavError(
            f"unknown data set {name!r}: name {', '.join(BUILDERS)}, or package.module:function"
        )
    builder = getattr(importlib.import_module(f"gaitav_datasets.{name}"), BUILDERS[name])
    if name == "ou_isir":
        return builder(source_dir=data_dir, config=part).corpus_with(options.get("training_parts"), model)
    return (builder(**options) if synthetic else builder(source_dir=data_dir)).corpus()
