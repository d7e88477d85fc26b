"""The decoder's `kv_cache_dtype`, against transformers with a cache that rounds."""

import pytest
import torch
import transformers

from infiniops.cli import main
from infiniops.decoder import Checkpoint, Model, PagedCache, generate, memory_on
from support.attention import FLOAT8
from support.models import OWN_OPTIONS, TINY, random_model, random_sequences
from support.vocabularies import byte_level, save


class RoundingCache(transformers.DynamicCache):
    def __init__(self, dtype):
        super().__init__()
        self._stored = dtype

    def update(self, keys, values, *arguments, **keywords):
        rounded = (each.to(self._stored).to(each.dtype) for each in (keys, values))
        return super().update(*rounded, *arguments, **keywords)


@pytest.mark.parametrize("name", ["fp8", "fp8_e5m2"])
@pytest.mark.parametrize("family", ["qwen3", "gpt_oss", "deepseek_v3"])
def test_logits(family, name, device, tmp_path):
    reference = random_model(family, **TINY | OWN_OPTIONS.get(family, {}))
    reference.save_pretrained(tmp_path)
    (tokens,) = random_sequences([24], TINY["vocab_size"])
    unrounded, expected = (
        reference(torch.tensor([tokens]), past_key_values=RoundingCache(each)).logits[0, -4:]
        for each in (torch.float32, FLOAT8[name])
    )
    dtype = "float32" if device == "cpu" else "float16"
    model = Model.load(Checkpoint(str(tmp_path)), memory_on(device), dtype)
    cache = PagedCache(model.config, model.memory, dtype, 5, 5, name)
    assert {pool.itemsize for pool in cache.layers[0].values()} == {1}
    model.forward(cache.extend({0: tokens[:9]}), cache)
    feeds = [tokens[9:-3], *([each] for each in tokens[-3:])]
    logits = torch.tensor([model.forward(cache.extend({0: x}), cache).tolist()[0] for x in feeds])
    # In float16, some keys fall on the other side of a float8 boundary.
    share = 0.01 if device == "cpu" else 0.5
    assert (logits - expected).norm() < share * (unrounded - expected).norm()


def test_the_command_s_flag_reaches_the_cache(tmp_path, capsys, monkeypatch):
    model = random_model("llama", **TINY | {"vocab_size": len(byte_level().get_vocab())})
    model.save_pretrained(save(tmp_path, byte_level, {}))
    dtypes, forward = set(), Model.forward

    def watched(self, batch, cache):
        dtypes.add(cache.keys[0].dtype.name)
        return forward(self, batch, cache)

    monkeypatch.setattr(Model, "forward", watched)
    flags = ["--device=cpu", "--raw", "--max-new-tokens=2", "--kv-cache-dtype=fp8_e5m2"]
    main(["generate", f"--model={tmp_path}", *flags, "the end"])
    assert dtypes == {"float8_e5m2"}
    assert "float32, fp8_e5m2 cache:" in capsys.readouterr().err


def test_another_dtype_is_refused(tmp_path):
    random_model("llama", **TINY).save_pretrained(tmp_path)
    model = Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")
    with pytest.raises(ValueError, match=r"`kv_cache_dtype` must be auto or fp8 .*, got 'int8'"):
        next(generate(model, [[1]], 1, kv_cache_dtype="int8"))
