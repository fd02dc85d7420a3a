"""The commands' flags, without the cost of starting a command."""

import subprocess
import sys

import pytest
from absl import flags

from experiments import cli, gait, search
from gaitav.errors import GaitavError
from gaitav.gait.search import Range, random_search


@pytest.fixture
def parse():
    before = set(flags.FLAGS)
    gait.define_flags()
    search.define_flags("accuracy")
    defined = set(flags.FLAGS) - before
    yield lambda *arguments: flags.FLAGS(["sweep", *arguments])
    flags.FLAGS.remove_flag_values(list(defined))


def test_a_trials_values_are_undone_and_a_librarys_new_flags_stay(parse):
    parse()
    with search.flags_at({"epochs": 3}):
        assert flags.FLAGS.epochs == 3
        flags.DEFINE_boolean("imported_late", False, "As the data sets' reader does.")
    assert (flags.FLAGS.epochs, flags.FLAGS["epochs"].present) == (None, 0)
    assert "imported_late" in flags.FLAGS
    del flags.FLAGS.imported_late


def test_values_take_their_flags_types(parse):
    parse("--vary=filters=[8,8], [16]", "--vary=shuffle_labels=true", "--vary=data_dir=../a..b")
    assert search._points() == [
        {"filters": filters, "shuffle_labels": True, "data_dir": "../a..b"}
        for filters in (["8", "8"], ["16"])
    ]


def test_ranges_take_their_flags_types(parse):
    parse("--vary=decay_rate=0..1", "--vary=hidden=log:8..64", "--random_trials=3", "--search_seed=5")
    space = {"decay_rate": Range(0.0, 1.0), "hidden": Range(8, 64, log=True)}
    assert search._points() == random_search(space, 3, 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs a flag to vary"),
        (["--vary=speed=1,2"], "'speed' is no flag"),
        (["--vary=runs_per_device=1,2"], "decides a result"),
        (["--vary=cluster=auto"], "decides a result"),
        (["--vary=epochs=1,2", "--epochs=3"], "given twice"),
        (["--vary=epochs=1,x"], "--vary=epochs=1,x: .*invalid literal"),
        (["--vary=epochs"], "empty"),
        (["--vary=filters=8,8"], "in brackets"),
    ],
)
def test_a_bad_search_is_one_message(parse, arguments, message):
    parse(*arguments)
    with pytest.raises(GaitavError, match=message):
        search._points()


def test_a_flag_file_keeps_text_as_text(parse, tmp_path):
    odd = "/data/a b#$(c) --epochs=9"
    parse(f"--data_dir={odd}", '--columns="x,y",z', "--out_dir=here", "--cluster=slurm")
    (tmp_path / "flags.txt").write_text(cli.flag_file("experiments.sweep", {"filters": (1, 2)}))
    stored = flags.FLAGS.read_flags_from_files([f"--flagfile={tmp_path / 'flags.txt'}"])
    assert stored == ['--columns="x,y",z', f"--data_dir={odd}", "--filters=1,2"]
    parse("--data_dir=/data\n--epochs=9")
    with pytest.raises(GaitavError, match="cannot hold a line break"):
        cli.flag_file("experiments.sweep", {})


def test_help_lists_the_flags_and_is_no_failure():
    assert "--metric" in subprocess.check_output(
        [sys.executable, "-m", "experiments.compare", "--help"], text=True
    )
