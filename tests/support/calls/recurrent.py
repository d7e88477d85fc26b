import torch


def delta_rule(make, batch, tokens):
    x, fractions, rows = make.floats, make.fractions, (batch, tokens)
    return dict(
        q=x(*rows, 2, 32),
        k=x(*rows, 2, 32),
        v=x(*rows, 4, 16),
        g=-fractions(*rows, 4, dtype=torch.float32),
        beta=fractions(*rows, 4),
        initial_state=x(batch, 4, 16, 32, dtype=torch.float32),
        use_qk_l2norm=True,
        out=x(*rows, 4, 16),
        final_state=x(batch, 4, 16, 32, dtype=torch.float32),
    )


def samples(make):
    x, t = make.floats, make.tokens
    return {
        "causal_conv1d": dict(
            qkv=x(t, 5, 64),
            weight=x(64, 1, 4),
            conv_state=x(t, 64, 3),
            bias=x(64),
            silu=True,
            out=x(t, 5, 64),
            final_conv_state=x(t, 64, 3),
        ),
        "chunk_gated_delta_rule": delta_rule(make, t, 5),
        "recurrent_gated_delta_rule": delta_rule(make, t, 1),
        "fused_gated_delta_net_gating": dict(
            A_log=x(8, dtype=torch.float32),
            a=x(t, 8),
            b=x(t, 8),
            dt_bias=x(8),
            g=x(t, 8, dtype=torch.float32),
            beta_output=x(t, 8, dtype=torch.float32),
        ),
    }


def variations(make, like):
    def indices(*values):
        return torch.tensor(values, dtype=torch.int32, device=make.device)

    ragged = dict(
        cu_seqlens=indices(0, 2, 5),
        initial_state_indices=indices(3, 0),
        final_state_indices=indices(3, 1),
        has_initial_state=indices(1, 0).bool(),
    )
    conv, delta = like("causal_conv1d", "final_conv_state"), like("chunk_gated_delta_rule")
    del delta["final_state"]
    return {
        "causal_conv1d/pooled": conv | ragged | {x: conv[x][:1] for x in ("qkv", "out")},
        "chunk_gated_delta_rule/pooled": delta
        | ragged
        | {x: delta[x][:1] for x in ("q", "k", "v", "g", "beta", "out")},
    }
