import configparser
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_importing_gaitav_loads_nothing_heavy():
    code = "import sys, gaitav; print({'jax', 'numpy', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_wheel_holds_every_package():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    present = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("gaitav/**/__init__.py")}
    assert set(setup["options"]["packages"].split()) == present | {"experiments", "gaitav_datasets"}


def test_preparing_a_data_set_prints_nothing(tmp_path):
    code = f"from gaitav_datasets.synthetic_gait import *; SyntheticGait(subjects=4, data_dir='{tmp_path}').corpus()"
    assert subprocess.check_output([sys.executable, "-c", code], stderr=subprocess.STDOUT) == b""
