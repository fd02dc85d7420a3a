"""Any methods on any corpus, for any targets. docs/studies.md has the details.

python -m experiments.study --manifest=people.csv --targets=height,group --methods=best,minirocket --scheme=kfold
python -m experiments.study --manifest=here.csv --test_manifest=there.csv
python -m experiments.study --methods=fast --vary=learning_rate=0.003,0.01
"""

import functools
import re
import sys
from collections.abc import Sequence
from typing import Any

from absl import flags

from experiments import cli, options, search
from gaitav.catalogue import RECIPES, default_names, fused_names, load_corpus
from gaitav.cluster import Cluster, process_number
from gaitav.commands.flags import INIT_HELP
from gaitav.errors import GaitavError
from gaitav.inputs.reading import Reading
from gaitav.io.atomic import write_atomically
from gaitav.io.manifest import read_manifest
from gaitav.io.outcomes import read_run
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.recordings import Corpus
from gaitav.io.runs import default_run_dir
from gaitav.methods.base import Method, starting_from
from gaitav.methods.stored import load_model
from gaitav.report.compare import comparison_table
from gaitav.report.study import study_tables
from gaitav.report.tables import as_latex, as_text
from gaitav.study.design import Design, plan_studies
from gaitav.study.plan import Plan
from gaitav.study.run import run_plan
from gaitav.study.sweep import VALIDATION_SHARE, Sweep, Trial, sweep_of
from gaitav.training.waves import Execution

FLAGS = flags.FLAGS
COMMAND = "experiments.study"
_model_in = functools.cache(load_model)  # a sweep asks for each trial


def define_flags() -> None:
    cli.define_common_flags(None, default_seeds=10)
    FLAGS[
        "split_seeds"
    ].help = "How many hold-outs to draw; or repeats of another scheme, whose default is 1."
    flags.DEFINE_string(
        "methods",
        "",
        "Such as best,sun,minirocket,my_models:Net. Those of different modalities that are joined by + are fused. "
        "Default: best, voice_net and face_net, fused, for the modalities that the data has.",
    )
    flags.DEFINE_string("test_manifest", None, "Test on this manifest, after training on all the other data.")
    flags.DEFINE_string("test_dataset", None, "The same for a data set.")
    flags.DEFINE_string("test_data_dir", None, "The folder of your copy of that data set.")
    flags.DEFINE_string("init", None, INIT_HELP)
    cli.define_config_flags(Design())
    options.define_flags(
        [*RECIPES, "voice_net", "face_net", "robust_voice", "robust_face", "minirocket"], "best", Reading()
    )
    search.define_flags("balanced_accuracy")


def load_test_corpus() -> Corpus | None:
    if FLAGS.test_manifest is not None:
        cli.refuse_flags(["test_dataset", "test_data_dir"], "a test manifest")
        return read_manifest(FLAGS.test_manifest)
    if FLAGS.test_dataset is not None:
        return load_corpus(FLAGS.test_dataset, FLAGS.test_data_dir, model="")
    cli.refuse_flags(["test_data_dir"], "a study without --test_dataset")
    return None


def load_design(tested_elsewhere: bool) -> tuple[Design, dict[str, Any]]:
    """Also returns the settings that apply."""
    design = cli.config_from_flags(Design())
    given = tested_elsewhere or FLAGS.splits_file is not None
    unused = ["scheme"] * given + ["validation_share"] * (FLAGS.splits_file is not None)
    unused += ["splits_file"] * tested_elsewhere + ["folds"] * (given or design.scheme != "kfold")
    unused += ["train_share"] * (given or design.scheme != "holdout")
    unused += ["split_seeds", "first_seed"] * (design.scheme == "loso")
    cli.refuse_flags(unused, "splits that are given" if given else f"the scheme {design.scheme}")
    return design, {name: value for name, value in vars(design).items() if name not in unused}


def load_contenders(corpus: Corpus) -> tuple[dict[str, list[Method]], dict[str, Any]]:
    """By name; and the settings of all."""
    named = FLAGS.methods or "+".join(default_names(corpus).values())
    parts = {name: fused_names(name) for name in named.split(",")}
    methods, settings = options.load_methods([part for each in parts.values() for part in each])
    init = None if FLAGS.init is None else _model_in(FLAGS.init)
    contenders = {name: starting_from(init, [methods.pop(0) for _ in each]) for name, each in parts.items()}
    return contenders, settings | {"methods": named}


def load_corpus_for_methods() -> Corpus:
    return options.load_data("best" if FLAGS.methods in ("", "best") else "", Reading(), FLAGS.test_manifest)


def plans_for(corpus: Corpus, contenders: Sequence[Sequence[Method]]) -> tuple[list[Plan], dict[str, Any]]:
    test = load_test_corpus()
    design, settings = load_design(test is not None)
    seeds = options.named_seeds(10 if design.scheme == "holdout" and not test else 1)
    reading = cli.config_from_flags(Reading())
    return plan_studies(
        corpus, contenders, design, seeds, test, reading, FLAGS.splits_file, cli.progress_bar
    ), settings


def load_sweep(points: Sequence[search.Point]) -> tuple[Sweep, list[dict[str, Any]]]:
    if any("training_parts" in point for point in points):
        raise GaitavError("training_parts varies in experiments.sweep only")
    corpus, trials, defaults = load_corpus_for_methods(), [], []
    for point in points:
        with search.flags_at(point):
            contenders, settings = load_contenders(corpus)
            if len(contenders) > 1:
                raise GaitavError(
                    "a sweep takes one method, or chooses among several with --vary=methods=A,B"
                )
            defaults.append(settings | {"validation_share": FLAGS.validation_share})
            flag_file = cli.flag_file(COMMAND, defaults[-1], without=search.OWN_FLAGS)
            trials.append(Trial(point, next(iter(contenders.values())), flag_file=flag_file))
    plans, _ = plans_for(corpus, [trial.method for trial in trials])
    return sweep_of(list(zip(trials, plans, strict=True)), FLAGS.select_by), defaults


def compare(folders: dict[str, AnyPath], out_dir: AnyPath, source: str) -> None:
    runs = {name: read_run(each) for name, each in folders.items()}
    try:
        table = comparison_table(runs, metric="balanced_accuracy")
    except GaitavError as error:  # such as a voice's method and a face's, on rows that have one or the other
        return print(f"\nThere is no paired comparison: {error}")
    write_atomically(out_dir / "comparison.tex", as_latex(table, source))
    print(f"\n{as_text(table)}\n\nData: {source}\nTable: {out_dir / 'comparison.tex'}")


def main() -> None:
    if FLAGS.vary:
        FLAGS.set_default("validation_share", VALIDATION_SHARE)
        return search.run_search(COMMAND, "methods", load_sweep, study_tables)
    cli.refuse_flags(search.OWN_FLAGS, "a study without --vary")
    cli.configure_libraries(cli.config_from_flags(Cluster()))
    execution, corpus = cli.config_from_flags(Execution()), load_corpus_for_methods()
    contenders, settings = load_contenders(corpus)
    plans, design = plans_for(corpus, list(contenders.values()))
    flag_file = cli.flag_file(COMMAND, settings | design)
    known_by = {name: plan.default_dir("study").name for name, plan in zip(contenders, plans, strict=True)}
    out_dir, folders = as_path(FLAGS.out_dir or default_run_dir("study", known_by)), {}
    for name, plan in zip(contenders, plans, strict=True):
        folder = folders[name] = out_dir / re.sub(r"[^\w+.-]", "_", name) if len(plans) > 1 else out_dir
        options.announce(plan, folder, f"Method: {plan.title}")
        results = run_plan(plan, folder, None, execution, cli.progress_bar, flag_file)
        if (refused := results["data"]["refused"]) and not process_number():
            first = "{}: {}".format(*next(iter(refused.items())))
            print(f"Refused: {len(refused)} recordings, such as {first}. See --answer_all.", file=sys.stderr)
        cli.print_results(study_tables(results), f"{plan.source} Method: {plan.title}.", folder)
    if len(plans) > 1 and not process_number():
        compare(folders, out_dir, plans[0].source)


if __name__ == "__main__":
    define_flags()
    options.define_own_flags()
    cli.run(main)
