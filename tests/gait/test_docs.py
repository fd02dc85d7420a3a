import re
from pathlib import Path


def test_the_manuals_code_runs(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "gait.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "manual"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert names["logits"].shape == (1, 2)
    assert capsys.readouterr().out.startswith("SYNTHETIC")
