signature: silu_and_mul_infinilm(Tensor input) -> Tensor out
adapts: silu_and_mul
doc: |
  Deprecated: use `silu_and_mul`.
