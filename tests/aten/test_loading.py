"""The native kernels outlive the torch that a build was made with."""

import shutil
from pathlib import Path

import pytest
import torch

from infini import ops
from support.processes import run_python
from support.targets import needs_aten

pytestmark = needs_aten

CALLS = """
    import sys
    import numpy as np
    from infini import ops
    x = np.full(2, -2, np.float32)
    print(ops.add(x, x).tolist())
    try:
        ops.abs(x, x)
        print(x.tolist(), "torch" in sys.modules)
    except RuntimeError as error:
        print(error)
"""


@pytest.fixture
def site(tmp_path):
    """A copy of the installed package, somewhere else."""
    shutil.copytree(Path(ops.__file__).parent, tmp_path / "infini" / "ops")
    return tmp_path


def run_from(site):
    native, aten = run_python(CALLS, PYTHONPATH=str(site)).stdout.splitlines()
    assert native == "[-4.0, -4.0]"
    return aten


def test_a_moved_package_loads_torch_itself(site):
    assert run_from(site) == "[2.0, 2.0] False"


def test_another_version_of_torch(site):
    (site / "torch" / "lib").mkdir(parents=True)
    (site / "torch" / "lib" / "libc10.so").touch()
    (site / "torch" / "version.py").write_text("__version__ = '9.1.0+cpu'\n")
    message = run_from(site)
    assert message.startswith(f"abs: this slot was built against torch {torch.__version__}")
    assert "has torch 9.1.0+cpu" in message


def test_no_torch(site):
    library = site / "infini" / "ops" / "lib" / "libinfiniops.so"
    real = bytes(Path(torch.__file__).parents[1]) + b"\0"
    library.write_bytes(library.read_bytes().replace(real, b"/" + b"x" * (len(real) - 2) + b"\0"))
    assert f"torch {torch.__version__}, but no version of it" in run_from(site)
