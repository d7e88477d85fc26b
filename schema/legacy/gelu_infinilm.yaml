signature: gelu_infinilm(Tensor input, str approximate="none") -> Tensor out
adapts: gelu
aliasing: {out: [input]}
with: {approximate: 'args.approximate.empty() ? "none" : args.approximate'}
doc: |
  Deprecated: use `gelu`. An empty `approximate` means "none".
