signature: zeros_infinilm(Tensor input) -> Tensor out
adapts: fill.2
aliasing: any
with: {value: "0"}
doc: |
  Deprecated: use `fill`.
