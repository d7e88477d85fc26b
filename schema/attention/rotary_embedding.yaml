signature: >-
  rotary_embedding(Tensor positions, Tensor! query, Tensor!? key, Tensor cos_sin_cache,
  int head_size, bool is_neox, int rope_dim_offset=0, bool inverse=False)
doc: |
  Rotates `query` and `key` in place. They append [heads * head_size] or [heads, head_size] to
  the shape of the int64 `positions`, [T] or [B, S]. A row of `cos_sin_cache` [P, R] holds R / 2
  cosines, then R / 2 sines. The R channels from `rope_dim_offset` turn in pairs: (i, i + R / 2)
  if `is_neox`, else (2i, 2i + 1). `inverse` turns the other way.
