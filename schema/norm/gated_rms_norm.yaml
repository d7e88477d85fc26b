signature: gated_rms_norm(Tensor input, Tensor gate, Tensor weight, float32 eps=1e-6) -> Tensor out
aliasing: {out: [input, gate]}
doc: |
  Computes `rms_norm` of `input`, times silu(gate), rounded once. It follows the gated delta rule.
  `gate` is like `input`, and `weight` may have another float dtype.
