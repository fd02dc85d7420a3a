import re
from pathlib import Path

import pytest


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    def run(page):
        manual = (Path(__file__).parents[2] / "docs" / page).read_text()
        monkeypatch.chdir(tmp_path)
        names = {"__name__": "manual"}
        exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
        return names

    return run


def test_the_manuals_code_runs(run_page, capsys):
    assert run_page("gait.md")["logits"].shape == (1, 2)
    assert capsys.readouterr().out.startswith("SYNTHETIC")


def test_the_sweeps_code_runs(run_page, monkeypatch):
    monkeypatch.setattr("gaitav.gait.experiment.write_report", lambda *arguments: None)  # plots take seconds
    assert len(run_page("sweeps.md")["results"]["sweep"]["trials"]) == 3
