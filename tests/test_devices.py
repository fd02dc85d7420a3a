"""A machine's accelerators, as a stand-in tree of /dev and /sys shows them."""

from unittest.mock import Mock

import jax
import pytest

from gaitav import devices
from gaitav.errors import GaitavError
from gaitav.parallel import compiler_options

GPU = {"dev/nvidia3": ""}


def pci(device):
    return {"sys/bus/pci/devices/0/vendor": "0x1ae0\n", "sys/bus/pci/devices/0/device": f"{device}\n"}


@pytest.mark.parametrize(
    ("files", "visible", "platforms", "extra"),
    [
        (GPU, None, None, "cuda13"),
        (GPU, "3", None, "cuda13"),
        (pci("0x005e"), None, None, "tpu"),
        (GPU, "", None, None),
        (GPU, None, "cpu", None),
        (pci("0x0042"), None, None, None),  # a cloud machine's network card
    ],
)
def test_an_idle_accelerator_stops_the_job(tmp_path, monkeypatch, files, visible, platforms, extra):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(devices, "_ROOT", tmp_path)
    monkeypatch.setattr(
        devices, "jax", Mock(default_backend=lambda: "cpu", config=Mock(values={"jax_platforms": platforms}))
    )
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    if extra:
        with pytest.raises(GaitavError, match=rf"jax\[{extra}\].*JAX_PLATFORMS=cpu"):
            devices.refuse_idle_accelerator()
    else:
        assert devices.refuse_idle_accelerator() is None


@pytest.mark.parametrize("options", [compiler_options("gpu"), compiler_options("cpu", brief=True)])
def test_xla_knows_the_compiler_options(options):
    assert options and jax.jit(lambda x: x + 1, compiler_options=options)(1) == 2
