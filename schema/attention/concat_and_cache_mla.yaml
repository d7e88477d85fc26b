signature: >-
  concat_and_cache_mla(Tensor kv_c, Tensor k_pe, Tensor! kv_cache, Tensor slot_mapping,
  str kv_cache_dtype="auto", Tensor(float32)? scale=1.0)
host_tensors: [scale]
doc: |
  Stores token t of the latents `kv_c` [T, C], and after it of the rotary keys `k_pe` [T, R], at
  slot_mapping[t] of `kv_cache` [pages, page size, C + R]. Slots, `kv_cache_dtype` and the single
  `scale` are as in `reshape_and_cache_flash`.
example: |
  >>> kv_cache = np.zeros((4, 16, 3), np.float32)
  >>> kv_c, k_pe = np.float32([[1, 2]]), np.float32([[3]])
  >>> ops.concat_and_cache_mla(kv_c, k_pe, kv_cache, np.int64([18]))
  >>> kv_cache[1, 2].tolist()
  [1.0, 2.0, 3.0]
