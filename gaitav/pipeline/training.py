"""From a manifest or any corpus to a model with its card."""

import dataclasses
import tempfile
from collections.abc import Callable, Sequence

from gaitav.errors import GaitavError
from gaitav.inputs.reading import Reading
from gaitav.io.paths import AnyPath, as_path, remove_folder
from gaitav.io.recordings import Corpus
from gaitav.methods.base import Method, starting_from
from gaitav.methods.model import Model
from gaitav.methods.stored import save_model
from gaitav.progress import Stages, ignore_stages
from gaitav.settings import check_settings, setting
from gaitav.targets import DEFAULT_TARGETS, find_targets, lack

__all__ = ["Training", "train_model"]

_MEDIA_MODELS = {"pretrained": "{}_net", "scratch": "{}_net", "robust": "robust_{}"}


@dataclasses.dataclass(frozen=True)
class Training:
    """Each field is also a flag of `gaitav train`."""

    gait_model: str = setting("best", "best, or fast.")
    gait_steps: int = setting(
        0, "Training steps of each gait network, if not its own; with --init, the most.", 0, 10**7
    )
    media_model: str = setting(
        "pretrained",
        "For voices and faces: pretrained fine-tunes the ready-made networks; or scratch; or robust.",
    )
    seed: int = setting(0, "Seeds the voice and face systems.", 0, 10**9)
    max_excluded_share: float = setting(
        0.2, "Stop if a larger share of a modality's files is unusable.", 0, 1
    )
    targets: tuple[str, ...] = setting(
        (), "Labels to learn, such as height,group,age@65. Default: gender and age."
    )

    def __post_init__(self) -> None:
        check_settings(self)
        if self.gait_model not in ("best", "fast"):
            raise GaitavError(f"gait_model is {self.gait_model!r}; choose from best, fast")
        if self.media_model not in _MEDIA_MODELS:
            raise GaitavError(f"media_model is {self.media_model!r}; choose from {', '.join(_MEDIA_MODELS)}")


def train_model(
    data: Corpus,
    training: Training | None = None,
    reading: Reading | None = None,
    progress: Stages = ignore_stages,
    on_left_out: Callable[[str], None] = lambda message: None,
    methods: Sequence[Method] = (),
    out: AnyPath | str | None = None,
    init: Model | None = None,
) -> Model:
    """Fits a system for each modality that has enough labelled subjects, and their fusion.

    Args:
      data: from `read_manifest`, a builder's `corpus()`, or your own recordings.
      on_left_out: is told of each unusable file. The card counts them, but names no file and no subject.
      methods: one for each modality, instead of those that `training` names.
      out: where to save the model. Until then it holds the checkpoints, from which the same call resumes.
      init: a model whose networks are fine-tuned, for the same targets or others, on recordings that it never met.
    """
    # Predicting does without these, and without JAX until a file needs it.
    from gaitav.catalogue import default_names, make_method
    from gaitav.io.identities import identified
    from gaitav.io.locks import lock_folder
    from gaitav.io.models import TRAINING_FOLDER, check_destination
    from gaitav.study.data import read_data
    from gaitav.study.final_model import fit_everyone
    from gaitav.study.plan import learnable

    training, data = training or Training(), identified(data)
    if out is not None:
        check_destination(out)  # before minutes of training
    for_gait = {"steps": training.gait_steps} if training.gait_steps else {}
    for_media = {"seed": training.seed, "pretrained": training.media_model == "pretrained"}
    names = default_names(data, training.gait_model, _MEDIA_MODELS[training.media_model])
    methods = methods or [
        make_method(name, for_gait if modality == "gait" else for_media) for modality, name in names.items()
    ]
    if init and training.media_model == "scratch":  # only its gait networks are a start then
        init = init._replace(systems={name: parts for name, parts in init.systems.items() if name == "gait"})
        if not init.systems:
            raise GaitavError(
                "--init names a model of voices or faces, which --media_model=scratch would ignore"
            )
    methods = [method.suited_to(len(data.recordings)) for method in starting_from(init, methods)]
    wanted = find_targets(data, training.targets)
    read = read_data(
        data, methods, wanted, reading, training.max_excluded_share, False, progress, on_left_out
    )
    if init and not any(method.origin is init and read.examples(method)[0].features for method in methods):
        raise GaitavError(
            f"{data.description}: no usable recording of {' or '.join(init.systems)} to fine-tune on"
        )
    targets, reasons = learnable(read, methods, wanted)
    reasons += (
        []
        if training.targets
        else [lack(each, data.subjects) for each in DEFAULT_TARGETS if each not in wanted]
    )
    notes = [f"Not trained: {reason}." for reason in reasons]
    notes += [f"Unusable files left out of {modality}: {count}." for modality, count in read.left_out.items()]
    if out is None:
        with tempfile.TemporaryDirectory(prefix="gaitav-") as scratch:
            return fit_everyone(read, methods, targets, scratch, progress, notes)[0]
    folder = as_path(out) / TRAINING_FOLDER
    with lock_folder(folder):
        model, _ = fit_everyone(read, methods, targets, folder, progress, notes, in_subfolder=True)
        save_model(model, out)
    remove_folder(folder)
    return model
