signature: swiglu(Tensor input, Tensor gate) -> Tensor out
aliasing: {out: [input, gate]}
doc: |
  Deprecated: use `silu_and_mul`. Computes input * silu(gate).
