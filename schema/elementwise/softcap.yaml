signature: softcap(Tensor input, float32 cap) -> Tensor out
aliasing: {out: [input]}
doc: |
  Computes cap * tanh(x / cap), rounded once, as Gemma 2 does to its logits.
