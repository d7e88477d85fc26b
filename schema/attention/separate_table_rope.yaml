signature: >-
  separate_table_rope(Tensor input, Tensor positions, Tensor sin_table, Tensor cos_table,
  bool is_neox=True) -> Tensor out
aliasing: {out: [input]}
adapts: rotary_embedding_infinilm
with: {pos_ids: args.positions, is_neox: "!args.is_neox"}
doc: |
  Turns whole heads of [B, S, H, D] or [S, H, D], by tables [P, D / 2] and `positions` [B, S] or
  [S]. `is_neox` pairs channel i with i + D / 2, as in `rotary_embedding`.
