signature: swiglu(Tensor input, Tensor gate) -> Tensor out
aliasing: exact
doc: |
  Deprecated: use `silu_and_mul`. Computes input * silu(gate).
