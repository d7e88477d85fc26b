"""gpt-oss in the decoder, against transformers."""

import pytest
import torch

from infiniops.decoder import Checkpoint, Model, memory_on
from support.gpt_oss import gpt_oss, save_mxfp4
from support.models import assert_logits, assert_logits_of_chunks

VARIANTS = {
    "plain": {},
    "another gate": dict(swiglu_alpha=1.0, swiglu_limit=0.5, intermediate_size=64),
    "other layers": dict(
        layer_types=["full_attention", "sliding_attention"],
        attention_bias=False,
        rope_parameters=dict(rope_type="default"),
    ),
}
DOWN = "model.layers.1.mlp.experts.down_proj"


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)
def test_logits(options, ranks, device, tmp_path):
    reference = gpt_oss(**options)
    reference.save_pretrained(tmp_path)
    assert_logits(tmp_path, reference, device, ranks)


def test_chunks_count_each_sink_once(device, tmp_path):
    assert_logits_of_chunks(tmp_path, gpt_oss(), device)


@pytest.mark.parametrize("ranks", [1, 2])
def test_mxfp4_experts(ranks, device, tmp_path):
    assert_logits(tmp_path, save_mxfp4(tmp_path), device, ranks)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("_scales", lambda x: x.fill_(255), f"{DOWN} cannot be packed"),
        ("_scales", lambda x: x[:4], f"{DOWN}_scales in model.safetensors has shape"),
        ("_blocks", lambda x: x.view(torch.int8), f"{DOWN}_blocks in .* must have the dtype U8"),
        ("_bias", lambda x: x.fill_(torch.nan), f"{DOWN}_bias in model.safetensors holds NaN"),
    ],
)
def test_bad_mxfp4_experts_are_named(name, change, message, tmp_path):
    save_mxfp4(tmp_path, {DOWN + name: change})
    with pytest.raises(ValueError, match=message):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")
