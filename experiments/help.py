"""A command's `--help`, with its flags grouped by topic."""

import sys
import textwrap

from absl import flags

from gaitav.cluster import Cluster
from gaitav.inputs.reading import Reading

__all__ = ["help_text"]

_METHOD = "Settings of the methods, each with its defaults"
# A flag that no topic lists is a method's.
_TOPICS = {
    "Data": "dataset data_dir part training_parts manifest test_dataset test_data_dir test_manifest "
    "synthetic_subjects synthetic_seed max_excluded_share",
    "Reading ambiguous files": " ".join(vars(Reading())),
    "Simulated conditions": "noise_files room_files degradation_seed",
    "Targets and splits": "targets experiments scheme folds split_seeds first_seed train_share validation_share "
    "splits_file shuffle_labels answer_all",
    "Methods": "model models methods systems recipe init",
    _METHOD: "",
    "Sweeps": "vary random_trials search_seed select_by",
    "Output": "out out_dir names metric latex",
    "Devices and hosts": " ".join(["runs_per_device", "checkpoint_seconds", *vars(Cluster())]),
}


def help_text() -> str:
    own = {flag.name: flag for flag in flags.FLAGS.get_flags_for_module(sys.argv[0])}
    groups = {
        topic: [own.pop(name) for name in names.split() if name in own] for topic, names in _TOPICS.items()
    }
    groups[_METHOD] = list(own.values())
    parts = ["\n".join([f"{topic}:", *map(_entry, group)]) for topic, group in groups.items() if group]
    closing = "--flagfile=FILE reads flags from a file. --helpfull also lists those of the libraries."
    return "\n\n".join([(sys.modules["__main__"].__doc__ or "").strip(), *parts, closing])


def _entry(flag: flags.Flag) -> str:
    default = f" Default: {flag.default_as_str}." if flag.default not in (None, "", []) else ""
    text = f"--{'[no]' * flag.boolean}{flag.name}: {flag.help}{default}"
    return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="      ")
