signature: >-
  rotary_embedding(Tensor positions, Tensor! query, Tensor!? key, Tensor cos_sin_cache,
  int head_size, bool is_neox=True, int rope_dim_offset=0, bool inverse=False)
doc: |
  Rotates `query` and `key` in place. They append [heads * head_size] or [heads, head_size] to
  the shape of the int64 `positions`, [T] or [B, S]. A row of `cos_sin_cache` [P, R] holds R / 2
  cosines, then R / 2 sines. The R channels from `rope_dim_offset` turn in pairs: (i, i + R / 2)
  if `is_neox`, else (2i, 2i + 1). `inverse` turns the other way.
example: |
  >>> cos_sin_cache = np.float32([[1, 0], [0, 1]])  # No turn; a quarter turn.
  >>> query = np.float32([[3, 4], [3, 4]])
  >>> ops.rotary_embedding(np.int64([0, 1]), query, None, cos_sin_cache, 2)
  >>> query.tolist()
  [[3.0, 4.0], [-4.0, 3.0]]
