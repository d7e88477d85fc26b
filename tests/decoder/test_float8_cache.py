"""The decoder's `kv_cache_dtype`, against transformers with the same keys."""

import itertools

import pytest
import torch
import transformers

from infiniops.cli import main
from infiniops.decoder import Checkpoint, Model, PagedCache, generate, memory_on
from infiniops.decoder.memory import TorchMemory
from support.attention import FLOAT8
from support.models import OWN_OPTIONS, TINY, random_model, random_sequences
from support.vocabularies import byte_level, save


class BorrowedCache(transformers.DynamicCache):
    """Swaps transformers' keys and values for the decoder's, which must be their roundings.

    Rounding them afresh would not do: the least difference may tip one the other way.
    """

    def __init__(self, pools, slots, slack):
        super().__init__()
        self._pools, self._slots, self._slack = pools, slots, slack

    def update(self, keys, values, layer, *arguments, **keywords):
        pools = [each.cpu() for each in self._pools.layers[layer].values()]
        stored = [each.float().flatten(0, 1)[self._slots] for each in pools]
        if len(stored) == 1:
            stored = stored[0][:, None].split([keys.shape[-1], values.shape[-1]], -1)
        ours, step = [each.transpose(0, 1)[None] for each in stored], torch.finfo(pools[0].dtype)
        least = step.tiny * step.eps / 2
        torch.testing.assert_close(
            ours, [keys, values], rtol=step.eps / 2, atol=least + self._slack
        )
        return super().update(*ours, layer, *arguments, **keywords)


@pytest.mark.parametrize("name", ["fp8", "fp8_e5m2"])
@pytest.mark.parametrize("family", ["qwen3", "gpt_oss", "deepseek_v3"])
def test_logits(family, name, device, tmp_path):
    # transformers would cache interleaved rotary keys in another order.
    options = OWN_OPTIONS.get(family, {}) | {"rope_interleave": False}
    reference = random_model(family, **TINY | options)
    reference.save_pretrained(tmp_path)
    dtype, tolerance = ("float32", 1e-4) if device == "cpu" else ("float16", 3e-2)
    model = Model.load(Checkpoint(str(tmp_path)), TorchMemory(device), dtype)
    cache = PagedCache(model.config, model.memory, dtype, 5, 5, name)
    assert {pool.dtype for pool in cache.layers[0].values()} == {FLOAT8[name]}
    (tokens,), ends = random_sequences([24], TINY["vocab_size"]), [0, 9, 21, 22, 23, 24]
    batches = [cache.extend({0: tokens[start:end]}) for start, end in itertools.pairwise(ends)]
    logits = torch.cat([model.forward(batch, cache) for batch in batches]).float().cpu()

    past = BorrowedCache(cache, torch.cat([batch.slots for batch in batches]).cpu(), tolerance)
    expected = reference(torch.tensor([tokens]), past_key_values=past).logits[0]
    torch.testing.assert_close(logits, expected[[x - 1 for x in ends[1:]]], rtol=0, atol=tolerance)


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
