signature: >-
  rotary_embedding_infinilm(Tensor input, Tensor pos_ids, Tensor sin_table, Tensor cos_table, bool
  is_neox) -> Tensor out
aliasing: {out: [input]}
doc: |
  Deprecated: use `rotary_embedding`. Turns whole heads of [B, S, H, D] or [S, H, D], by tables [P,
  D / 2] and `pos_ids` [B, S] or [S]. Here `is_neox` means adjacent pairs.
