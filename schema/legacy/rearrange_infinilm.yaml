signature: rearrange_infinilm(Tensor input) -> Tensor out
adapts: copy
aliasing: {out: [input]}
with: {src: args.input, non_blocking: "false"}
doc: |
  Deprecated: use `copy`.
