"""In a captured step, several kernels run ahead of their inputs. That must change no bit."""

import pytest
import torch

from infiniops.decoder import Config, Model
from infiniops.decoder.cache import PagedCache, pages_for
from infiniops.decoder.memory import TorchMemory
from support.targets import GPU, needs_gpu

pytestmark = [needs_gpu, pytest.mark.skipif(GPU != "cuda", reason="uses torch.cuda")]

DENSE = {
    "model_type": "qwen3",
    "vocab_size": 512,
    "hidden_size": 1024,
    "intermediate_size": 3072,
    "num_hidden_layers": 2,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 8192,
}
MIXTURE = DENSE | {
    "model_type": "qwen3_moe",
    "num_experts": 32,
    "num_experts_per_tok": 4,
    "moe_intermediate_size": 256,
}
TURNS = 10


class Steps:
    """Each turn puts other tokens in the same slots, so a value that is read too soon is wrong."""

    def __init__(self, device, architecture, lengths, quantize):
        torch.manual_seed(0)

        def draw(name, shape):
            scale = 1 if len(shape) == 1 or "embed" in name else shape[-1] ** -0.5
            return torch.randn(*shape, device=device).mul_(scale).bfloat16()

        config, memory = Config.from_json(architecture), TorchMemory(device)
        self.model = Model(config, draw, memory, "bfloat16", quantize=quantize)
        pages = sum(pages_for(length + 1, 16) for length in lengths)
        self.cache = PagedCache(self.model.config, memory, "bfloat16", pages, 16)
        prompts = {index: torch.randint(512, [each]).tolist() for index, each in enumerate(lengths)}
        self.model.forward(self.cache.extend(prompts), self.cache)
        self.batch = self.cache.extend({index: [0] for index in prompts})
        self.tokens = torch.randint(512, [TURNS, len(lengths)], device=device)

    def run(self):
        return torch.stack([self._turn(tokens) for tokens in self.tokens])

    def _turn(self, tokens):
        self.batch.tokens.copy_(tokens)
        return self.model.forward(self.batch, self.cache)

    def assert_replays_match_separate_calls(self, count, beside=lambda: None):
        expected, graph = self.run(), torch.cuda.CUDAGraph()
        assert expected.isfinite().all()
        assert not torch.equal(expected[0], expected[1])
        mismatches = torch.zeros([], dtype=torch.int64, device=expected.device)
        with torch.cuda.graph(graph):
            mismatches += (self.run() != expected).sum()
        for _ in range(count // TURNS):
            beside()
            graph.replay()
        assert mismatches.item() == 0


@pytest.mark.parametrize("device", [GPU])
@pytest.mark.parametrize(
    ("architecture", "lengths", "quantize", "count"),
    [
        (DENSE, [300], None, 100_000),
        (DENSE, [5000], None, 10_000),
        (DENSE, [3, 200, 77], None, 10_000),
        (DENSE, [40] * 16, None, 10_000),
        (DENSE, [300], "int4", 10_000),
        (DENSE, [300, 1], "fp8", 10_000),
        (MIXTURE, [300], None, 10_000),
    ],
    ids=["dense", "long", "ragged", "batch", "int4", "fp8", "mixture"],
)
def test_replays_give_the_bits_of_separate_calls(device, architecture, lengths, quantize, count):
    Steps(device, architecture, lengths, quantize).assert_replays_match_separate_calls(count)


@pytest.mark.parametrize("device", [GPU])
@pytest.mark.parametrize("length", [300, 5000])
def test_replays_go_on_beside_a_stream_that_fills_the_gpu(device, length):
    steps, other = Steps(device, DENSE, [length], None), torch.cuda.Stream()
    square = torch.randn(4096, 4096, device=device).bfloat16()

    def crowd():
        with torch.cuda.stream(other):
            square @ square

    steps.assert_replays_match_separate_calls(2000, crowd)
