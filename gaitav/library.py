"""The short library: what `import gaitav` offers for loading data, fitting and evaluating."""

import contextlib
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

from gaitav.catalogue import as_method, default_names, fused_names, load_corpus, names_corpora
from gaitav.errors import GaitavError
from gaitav.inputs.reading import Reading
from gaitav.io.manifest import read_manifest
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.recordings import Corpus
from gaitav.methods.base import Method, starting_from
from gaitav.methods.model import Model
from gaitav.pipeline.training import Training, train_model
from gaitav.study.design import Design, plan_studies
from gaitav.study.run import run_plan
from gaitav.study.scoring import evaluate_model

__all__ = ["evaluate", "fit", "load_data"]


def load_data(source: Any, data_dir: Any = None, **options: Any) -> Corpus:
    """A manifest, by its path; a data set, by its name; or several pooled, as "motionsense,sp_sw_har".

    `data_dir` and `options` are as in `gaitav.catalogue.load_corpus`.
    """
    if (isinstance(source, str) and names_corpora(source)) or data_dir is not None or options:
        return load_corpus(str(source), data_dir, **options)
    return read_manifest(source)


def fit(
    data: Corpus,
    targets: str | Sequence[str] = (),
    method: Any = None,
    reading: Reading | None = None,
    init: Model | None = None,
) -> Model:
    """A model of all subjects, as `gaitav train` makes it.

    Args:
      targets: such as "height,group" or "age@65". By default, gender and age.
      method: a name, a `Method`, a Flax module or an estimator; or a list of them, one for each modality, to be
        fused. By default `best`, and `voice_net` and `face_net`, which fine-tune the ready-made models.
      init: a model to fine-tune.
    """
    return train_model(
        data, Training(targets=_names(targets)), reading, methods=_methods(method, data), init=init
    )


def evaluate(
    method: Any,
    data: Corpus,
    targets: str | Sequence[str] = (),
    out_dir: AnyPath | str | None = None,
    *,
    seeds: Iterable[int] | None = None,
    test: Corpus | None = None,
    reading: Reading | None = None,
    init: Model | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """A method on splits of the data, as `experiments.study`; or a `Model` on all of it, as `gaitav evaluate`.

    It returns what `results.json` holds.

    Args:
      method: as in `fit`, or a `Model`.
      out_dir: for the predictions, models and report, and to resume from. Without it, nothing is kept.
      seeds: one for each hold-out, by default ten, or for each repeat of a k-fold, by default one.
      test: another corpus to test on, after training on all of `data`.
      init: a model that the method fine-tunes on each split's training subjects.
      settings: the fields of `Design`, such as `scheme="kfold"`; for a model, `answer_all` and `unseen`.
    """
    with contextlib.ExitStack() as stack:
        folder = as_path(out_dir or stack.enter_context(tempfile.TemporaryDirectory(prefix="gaitav-")))
        if isinstance(method, Model):
            if targets or seeds is not None or test is not None or init is not None:
                raise GaitavError("a model has its own targets, and is tested on all of the data")
            return evaluate_model(method, data, folder, reading, **settings)
        design = Design(_names(targets), **settings)
        (plan,) = plan_studies(
            data, [starting_from(init, _methods(method, data))], design, seeds, test, reading
        )
        return run_plan(plan, folder)


def _names(targets: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(targets.split(",") if isinstance(targets, str) else targets)


def _methods(given: Any, data: Corpus) -> list[Method]:
    if given is None:
        return list(map(as_method, default_names(data).values()))
    parts = (
        fused_names(given)
        if isinstance(given, str)
        else given
        if isinstance(given, list | tuple)
        else [given]
    )
    return list(map(as_method, parts))
