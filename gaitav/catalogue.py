"""Methods and corpora by name, as the commands take them."""

import dataclasses
import importlib
import re
from collections.abc import Mapping
from typing import Any

import flax.linen as nn

from gaitav.errors import GaitavError
from gaitav.gait.classifier import Recipe
from gaitav.gait.joint import PRESETS, Joint
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.sun import SunNetwork, SunSizes
from gaitav.inputs.sources import MODALITIES
from gaitav.io import common_voice, fairface, listed_corpora, ou_isir, sp_sw_har, speechocean762
from gaitav.io.data_folders import folders_for
from gaitav.io.models import READY_MADE_PREFIX
from gaitav.io.pooling import pool_corpora
from gaitav.io.recordings import Corpus
from gaitav.methods.base import Method
from gaitav.methods.estimator import Estimator, Series, minirocket
from gaitav.methods.plugins import as_module, build, import_named
from gaitav.methods.robust import RobustFace, RobustVoice
from gaitav.methods.stored import load_model
from gaitav.networks.config import NetStart
from gaitav.networks.methods import NETS

__all__ = [
    "BUILDERS",
    "RECIPES",
    "as_method",
    "default_names",
    "fused_names",
    "load_corpus",
    "make_method",
    "method_configs",
    "names_corpora",
]

RECIPES = ("sun", "best", "fast")  # also the ways to train a user's Flax module
BUILDERS = {
    "ou_isir": "OuIsir",
    "motionsense": "Motionsense",
    "sp_sw_har": "SpSwHar",
    "sisfall": "Sisfall",
    "banca": "Banca",
    "ravdess": "Ravdess",
    "librispeech_london": "LibrispeechLondon",
    "fairface": "Fairface",
    "common_voice": "CommonVoice",
    "speechocean762": "Speechocean762",
    "synthetic_gait": "SyntheticGait",
    "synthetic_audio_visual": "SyntheticAudioVisual",
}
# These corpora list their files, and are spared the builder, which would read them all for its fingerprint.
_LISTED = {
    "fairface": fairface.read_fairface,
    "common_voice": common_voice.read_common_voice,
    "speechocean762": speechocean762.read_speechocean762,
}
_PARTS = {
    "ou_isir": list(ou_isir.PARTS),
    "sp_sw_har": list(sp_sw_har.PARTS),
    **{name: list(listed_corpora.PARTS) for name in _LISTED},
}
_ROBUST = {"robust_voice": RobustVoice(), "robust_face": RobustFace()}


def method_configs(name: str) -> list[Any]:
    """The dataclasses that hold a built-in method's settings, with its defaults."""
    if name in PRESETS:
        return [PRESETS[name].sizes, PRESETS[name].recipe]
    if name in NETS:
        return [NETS[name].sizes, NETS[name].recipe, NetStart()]
    if name in _ROBUST:
        return [_ROBUST[name]]
    if name == "minirocket":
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
    if name in NETS:
        sizes, training, start = configs(name)
        net = dataclasses.replace(NETS[name], sizes=sizes, recipe=training)
        return net.starting_from(load_model(READY_MADE_PREFIX + net.modality)) if start.pretrained else net
    if name in RECIPES:
        sizes, training = configs(name)
        return PerExperiment(SunNetwork(sizes), training) if name == "sun" else Joint(sizes, training)
    if name == "minirocket":
        return minirocket(*configs(name))
    if ":" not in name:
        from gaitav.audio_visual.paper_system import PAPER_METHODS

        if name in PAPER_METHODS:
            return PAPER_METHODS[name]
        known = ", ".join([*RECIPES, *NETS, *_ROBUST, "minirocket", *PAPER_METHODS])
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
        series = {name: value for name, value in (settings or {}).items() if name in vars(Series())}
        return Estimator(given, None, modality, Series(**series))
    raise GaitavError(
        f"the model is a {type(given).__name__}, not a Flax module, a gaitav.Method or an estimator for {modality}"
    )


def fused_names(name: str) -> list[str]:
    """The methods of a name such as `fast+robust`."""
    return [each for part in name.split("+") for each in (_ROBUST if part == "robust" else [part])]


def default_names(corpus: Corpus, gait: str = "best", media: str = "{}_net") -> dict[str, str]:
    """Our method for each modality that the corpus may hold. `media` is the pattern of a voice's and a face's."""
    kinds = {
        kind for each in corpus.recordings for kind in (*each.inputs, *["gait"] * (each.signal is not None))
    }
    return {
        modality: gait if modality == "gait" else media.format(modality)
        for modality in MODALITIES
        if kinds & {modality, "file"}
    }


def names_corpora(text: str) -> bool:
    """Whether `load_corpus` knows all of these names, as opposed to their being a file's."""
    known = {*BUILDERS, *(f"{name}/{part}" for name, parts in _PARTS.items() for part in parts)}
    return all(each in known or re.fullmatch(r"[\w.]+:\w+", each) for each in _entries(text))


def load_corpus(
    name: str, data_dir: Any = None, *, part: str | None = None, model: str = "best", **options: Any
) -> Corpus:
    """A corpus of `BUILDERS`, or what `package.module:function` makes of the `data_dir`; or several, pooled.

    Args:
      name: such as "sisfall", "sp_sw_har/watch" for a part, or "motionsense,sp_sw_har".
      data_dir: see `gaitav.io.data_folders.folders_for`. Without it, an open corpus is downloaded.
      part: of the corpus that has such a part.
      model: the gait model, for which OU-ISIR may add walks to train on.
      options: `subjects` and `seed` of a synthetic corpus; OU-ISIR's `training_parts`.
    """
    entries = _entries(name)
    names = [entry.partition("/")[0] for entry in entries]
    if unknown := [each for each in names if each not in BUILDERS and ":" not in each]:
        raise GaitavError(
            f"unknown data set {unknown[0]!r}: name {', '.join(BUILDERS)}, or package.module:function"
        )
    options = _given(options)
    _refuse_unused(_given({"data_dir": data_dir, "part": part, **options}), names)
    folders = folders_for(names, ["data_dir" in _flags_of(each) for each in names], data_dir)
    chosen = list(zip(names, folders, _parts(entries, part), strict=True))
    if len(set(chosen)) < len(chosen):
        raise GaitavError(f"{name} names one data set twice")
    corpora = [_load_one(*each, model, options) for each in chosen]
    if len(corpora) == 1:
        return corpora[0]
    # A function's subjects may name no corpus, and must still stay apart from another's.
    return pool_corpora({f"corpus{place}": corpus for place, corpus in enumerate(corpora, start=1)})


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",")]


def _given(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {flag: value for flag, value in flags.items() if value is not None}


def _flags_of(name: str) -> list[str]:
    if name.startswith("synthetic") and name in BUILDERS:
        return ["subjects", "seed"]
    return ["data_dir", *["part"] * (name in _PARTS), *["training_parts"] * (name == "ou_isir")]


def _refuse_unused(flags: Mapping[str, Any], names: list[str]) -> None:
    for flag in flags:
        if not any(flag in _flags_of(name) for name in names):
            spelled = f"synthetic_{flag}" if flag in ("subjects", "seed") else flag
            raise GaitavError(f"--{spelled} does not apply to the data set {' or '.join(names)}")


def _parts(entries: list[str], part: str | None) -> list[str | None]:
    """Each entry's own, or else `part` if its corpus has it."""
    split = [entry.partition("/")[::2] for entry in entries]
    parts = [own or (part if part in _PARTS.get(name, ()) else None) for name, own in split]
    if part is not None and part not in parts:
        known = dict.fromkeys(each for name, own in split if not own for each in _PARTS.get(name, ()))
        choice = f": its parts are {', '.join(known)}" if known else ""
        raise GaitavError(f"--part={part} does not apply to {','.join(entries)}{choice}")
    return parts


def _load_one(name: str, folder: Any, part: str | None, model: str, options: Mapping[str, Any]) -> Corpus:
    _refuse_unused(_given({"data_dir": folder, "part": part}), [name])
    if ":" in name:
        if not isinstance(corpus := import_named(name)(*[folder] * (folder is not None)), Corpus):
            raise GaitavError(f"{name} gave a {type(corpus).__name__}, not a gaitav.Corpus")
        return corpus
    if name in _LISTED:
        return _LISTED[name](folder, part or "all")
    builder = getattr(importlib.import_module(f"gaitav_datasets.{name}"), BUILDERS[name])
    arguments = _given({"source_dir": folder, "config": part})
    if name == "ou_isir":
        return builder(**arguments).corpus_with(options.get("training_parts"), model)
    own = {flag: value for flag, value in options.items() if flag in _flags_of(name)}
    return builder(**arguments, **own).corpus()
