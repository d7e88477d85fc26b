signature: gelu_infinilm(Tensor input, str approximate) -> Tensor out
adapts: gelu
aliasing: exact
with: {approximate: 'args.approximate.empty() ? "none" : args.approximate'}
doc: |
  Deprecated: use `gelu`. An empty `approximate` means "none".
