signature: gelutanh_infinilm(Tensor input) -> Tensor out
adapts: gelu
aliasing: {out: [input]}
with: {approximate: '"tanh"'}
doc: |
  Deprecated: use `gelu`. This is its "tanh" form.
