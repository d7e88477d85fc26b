signature: gelutanh_infinilm(Tensor input) -> Tensor out
adapts: gelu
aliasing: exact
with: {approximate: '"tanh"'}
doc: |
  Deprecated: use `gelu`. This is its "tanh" form.
