import pytest

from infini import ops


@pytest.fixture
def called(monkeypatch):
    """The names of the operators that have served a call."""
    names = set()

    def watch(name, function):
        def watched(*arguments, **keywords):
            result = function(*arguments, **keywords)
            names.add(name)
            return result

        monkeypatch.setattr(ops, name, watched)

    for name in (
        *("flash_attn_with_kvcache", "fused_moe", "linear", "rms_norm", "silu_and_mul", "swiglu"),
        *("causal_conv1d", "chunk_gated_delta_rule", "gated_rms_norm", "geglu"),
    ):
        watch(name, getattr(ops, name))
    return names
