"""The headers, library and CMake package that the Python package carries."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import torch
import transformers
from transformers.models.llama import modeling_llama

from infini.ops import _core
from support.builds import ROOT, cmake, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    package = Path(run(sys.executable, "-m", "infiniops", "info", "--cmake-dir").stdout.strip())
    moved = tmp_path_factory.mktemp("prefix") / "moved here"
    return shutil.copytree(package.parents[2], moved / "infini" / "ops")


@pytest.fixture(scope="module")
def program(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    source = shutil.copytree(ROOT / "examples" / "decoder_layer", folder / "source")
    cmake("-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    cmake("--build", folder)
    return folder / "decoder_layer"


def made_up(*shape, scale=0.1):
    counting = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (scale * counting.square().sin()).float().bfloat16().double().view(shape)


def last_hidden_state():
    config = transformers.LlamaConfig(
        hidden_size=256, intermediate_size=512, num_attention_heads=4, num_key_value_heads=2
    )
    config._attn_implementation = "sdpa"
    names = [f"self_attn.{each}_proj" for each in "qkvo"]
    names += [f"mlp.{each}_proj" for each in ("gate", "up", "down")]
    names += ["input_layernorm", "post_attention_layernorm"]
    weights = [*made_up(512, 256).split([256, 128, 128]), made_up(256, 256)]
    weights += [*made_up(1024, 256).chunk(2), made_up(256, 512), *[made_up(256, scale=1)] * 2]
    layer = modeling_llama.LlamaDecoderLayer(config, 0).double().requires_grad_(False)
    layer.load_state_dict({f"{n}.weight": w for n, w in zip(names, weights, strict=True)})
    hidden = made_up(1, 24, 256, scale=1)
    angles = modeling_llama.LlamaRotaryEmbedding(config)(hidden, torch.arange(24)[None])
    return layer(hidden, position_embeddings=angles)[0, -1]


def test_the_example_runs_a_decoder_layer(program, device):
    values = torch.tensor([float(each) for each in run(program, device, env={}).stdout.split()])
    expected = last_hidden_state()
    assert (values - expected).norm() < 0.01 * expected.norm()


def test_it_needs_no_python_or_torch(program, prefix):
    libraries = run("ldd", program, env={"PATH": "/usr/bin"}).stdout
    assert f"{prefix}/lib/libinfiniops.so" in libraries
    assert not re.search(r"lib(python|torch|c10|cuda)", libraries)


def test_only_the_public_api_is_exported(prefix):
    headers = "".join(path.read_text() for path in prefix.glob("include/**/*.h"))
    public = set(re.findall(r"\w+", headers))
    # The original's callers declare these themselves.
    public |= {f"Make{class_name}" for class_name, *_ in _core.operators()}
    exports = run("nm", "-DC", "--defined-only", prefix / "lib" / "libinfiniops.so").stdout
    for line in exports.splitlines():
        name = re.search(r" (?:\w+ (?:name )?for )?infini::ops::([\w:]+)", line.partition("(")[0])
        assert name, line
        assert set(name[1].split("::")) <= public, line
