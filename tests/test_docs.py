import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize(
    ("page", "name", "shape"),
    [
        ("tutorial", "answer", (3, 1)),
        ("studies", "walks", (32, 350)),
        ("gait", "logits", (1, 2)),
        ("speech", "voiced", (98, 38)),
        ("sweeps", "ranked", (3, 9)),
    ],
)
def test_the_manuals_code_runs(tmp_path, monkeypatch, page, name, shape):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "manual"}
    exec(
        "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)),
        names,
    )
    assert (len(names[name]), len(names[name][0])) == shape


def test_the_reference_names_what_exists():
    rows = re.findall(
        r"^\| `(gaitav[\w.]+)` \| (.*?) \|", (ROOT / "docs/library.md").read_text(), re.MULTILINE
    )
    assert len(rows) > 20
    for module, names in rows:
        assert set(re.findall(r"`(\w+)`", names)) <= set(importlib.import_module(module).__all__), module


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
