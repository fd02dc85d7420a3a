import argparse

import pytest
from matplotlib.figure import Figure

from gaitav.commands import inspect
from gaitav.errors import GaitavError


@pytest.mark.parametrize("suffix", ["png", "PDF", "svg"])
def test_inspect_replaces_its_own_plot_and_no_other_file(tmp_path, monkeypatch, suffix):
    def run(out, width):
        figure = Figure((width, 1))
        monkeypatch.setattr("gaitav.pipeline.inspection.inspect_file", lambda *_: ({}, figure, True))
        inspect.define_flags(parser := argparse.ArgumentParser())
        assert inspect.run(parser.parse_args(["--out", str(out), "photo.png"])) == 0
        return out.read_bytes()

    monkeypatch.setattr(inspect, "configure_jax", lambda: None)
    assert run(tmp_path / f"plot.{suffix}", 1) != run(tmp_path / f"plot.{suffix}", 2)
    Figure((1, 1)).savefig(theirs := tmp_path / f"theirs.{suffix}")
    before = theirs.read_bytes()
    with pytest.raises(GaitavError, match="not a plot of gaitav inspect"):
        run(theirs, 2)
    assert theirs.read_bytes() == before
