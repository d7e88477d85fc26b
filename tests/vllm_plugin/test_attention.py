"""The attention back ends, driven as vLLM drives them on a GPU."""

from types import SimpleNamespace

import pytest
import torch
from vllm.platforms import current_platform
from vllm.platforms.interface import DeviceCapability, PlatformEnum
from vllm.v1.attention.backend import CommonAttentionMetadata
from vllm.v1.attention.backends.registry import AttentionBackendEnum
from vllm.v1.attention.selector import AttentionSelectorConfig

from infiniops.vllm import attention, latent
from support.attention import Scoring, assert_attention, attend, int32, offsets

HEADS, KV_HEADS, SIZE, PAGE = 4, 2, 32, 16
ROWS = 4  # Of the captured batch.


class Runner:
    """Keeps its tensors in place, and pads its batches."""

    def __init__(
        self, config, cache_dtype="auto", slopes=None, window=None, softcap=None, sinks=None
    ):
        backend, is_float8 = attention.InfiniOpsBackend, cache_dtype == "fp8"
        self.builder = backend.get_builder_cls()(None, ["layer"], config, torch.device("cpu"))
        self.impl = backend.get_impl_cls()(
            HEADS, SIZE, 0.2, KV_HEADS, slopes, window, cache_dtype, softcap, sinks=sinks
        )
        self.layer = SimpleNamespace(_k_scale=torch.tensor(0.5), _v_scale=torch.tensor(2.0))
        shape = backend.get_kv_cache_shape(1 + 3 * ROWS, PAGE, KV_HEADS, SIZE)
        self.cache = torch.zeros(shape, dtype=torch.uint8 if is_float8 else torch.bfloat16)
        self.table = (1 + torch.randperm(3 * ROWS)).view(ROWS, 3).int()
        self.starts, self.lengths = int32([0] * (ROWS + 1)), int32([0] * ROWS)
        self.history = [torch.empty(0, 2, KV_HEADS, SIZE).bfloat16() for _ in range(ROWS)]
        self.by_head = slopes and torch.tensor(slopes), sinks
        self.scoring = Scoring(0.2, True, (window - 1, 0) if window else (-1, -1), softcap or 0.0)

    def prepare(self, counts, tokens):
        """The metadata of a step with that many queries for each sequence, padded to `tokens`."""
        self.counts = counts + [0] * (ROWS - len(counts))
        self.slots = torch.full([tokens], -1)
        self.starts.copy_(offsets(self.counts))
        self.lengths.zero_()
        for row, count in enumerate(counts):
            at = len(self.history[row]) + torch.arange(count)
            self.lengths[row] = len(self.history[row]) + count
            self.slots[self.starts[row] + torch.arange(count)] = (
                self.table[row, at // PAGE] * PAGE + at % PAGE
            )
        step = CommonAttentionMetadata(
            query_start_loc=self.starts,
            query_start_loc_cpu=self.starts,
            seq_lens=self.lengths,
            num_reqs=ROWS,
            num_actual_tokens=tokens,
            max_query_len=max(counts),
            max_seq_len=3 * PAGE,
            block_table_tensor=self.table,
            slot_mapping=self.slots,
        )
        return self.builder.build(0, step)

    def run_and_check(self, metadata):
        tokens = len(self.slots) + 2  # Piecewise graphs have more rows than the metadata says.
        q, out = torch.randn(2, tokens, HEADS, SIZE).bfloat16()
        kv = (torch.randint(-4, 5, [tokens, 2, KV_HEADS, SIZE]) / 4).bfloat16()  # Exact in float8.
        self.impl.do_kv_cache_update(self.layer, *kv.unbind(1), self.cache, self.slots)
        self.impl.forward(self.layer, q, *kv.unbind(1), self.cache, metadata, output=out)
        for row, count in enumerate(filter(None, self.counts)):
            own = slice(self.starts[row], self.starts[row] + count)
            self.history[row] = torch.cat([self.history[row], kv[own]])
            expected, _ = attend(q[own], *self.history[row].unbind(1), self.scoring, *self.by_head)
            assert_attention(out[own], expected)
        assert not self.cache[0].any()  # No padding was written.


@pytest.mark.parametrize(
    "options",
    [
        {},
        dict(cache_dtype="fp8"),
        dict(slopes=[0.5, 0.2, 0.1, 0.0]),
        dict(window=7, softcap=1.5),
        dict(sinks=torch.arange(4.0)),
    ],
    ids=["plain", "fp8", "alibi", "window", "sinks"],
)
@pytest.mark.parametrize("queries", [1, 3], ids=["decode", "drafts"])
def test_captured_metadata_follows_later_steps(config, options, queries):
    """A graph replays its capture's addresses and host values, whatever is built later."""
    torch.manual_seed(0)
    runner = Runner(config, **options)
    captured = runner.prepare([queries] * ROWS, queries * ROWS)
    runner.run_and_check(runner.prepare([20, 1, 15], 40))
    for sequences in 3, 4, 1:
        runner.prepare([queries] * sequences, queries * ROWS)
        runner.run_and_check(captured)


def test_profiling_needs_no_cache(config):
    q, out = torch.ones(2, 5, HEADS, SIZE)
    Runner(config).impl.forward(None, q, q, q, torch.tensor([]), None, output=out)
    assert not out.any()


@pytest.fixture
def choose_on_a_gpu(config, monkeypatch):
    platform = type(current_platform)
    monkeypatch.setattr(platform, "_enum", PlatformEnum.CUDA)
    monkeypatch.setattr(platform, "get_device_capability", lambda *_: DeviceCapability(9, 0))
    monkeypatch.setattr(platform, "get_attn_backend_cls", lambda *_: "vLLM's")
    attention.install()
    latent.install()

    def choose(named=None, **changes):
        layer = dict(head_size=128, dtype=torch.bfloat16, kv_cache_dtype="auto", block_size=None)
        selector = AttentionSelectorConfig(**layer | changes)
        return current_platform.get_attn_backend_cls(named, selector).rpartition(".")[2]

    return choose


def test_a_gpu_prefers_ours(choose_on_a_gpu):
    assert choose_on_a_gpu() == choose_on_a_gpu(kv_cache_dtype="bfloat16") == "InfiniOpsBackend"
    assert choose_on_a_gpu(kv_cache_dtype="fp8", has_sink=True) == "InfiniOpsBackend"
    assert choose_on_a_gpu(use_mla=True, head_size=576) == "InfiniOpsLatentBackend"


@pytest.mark.parametrize(
    "layer",
    [
        dict(named=AttentionBackendEnum.FLASH_ATTN),
        dict(head_size=512),
        dict(dtype=torch.float32),
        dict(kv_cache_dtype="float16"),
        dict(attn_type="encoder_only"),
        dict(use_mm_prefix=True),
        dict(use_kv_connector=True),
        dict(use_mla=True, head_size=576, use_sparse=True),
        dict(use_mla=True, head_size=576, kv_cache_dtype="fp8_ds_mla"),
    ],
    ids=str,
)
def test_other_layers_stay_with_vllm(choose_on_a_gpu, layer):
    assert choose_on_a_gpu(**layer) == "vLLM's"


def test_context_parallelism_stays_with_vllm(choose_on_a_gpu, config):
    config.parallel_config.decode_context_parallel_size = 2
    assert choose_on_a_gpu() == "vLLM's"
