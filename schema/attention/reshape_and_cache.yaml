signature: >-
  reshape_and_cache(Tensor key, Tensor value, Tensor! key_cache, Tensor! value_cache,
  Tensor slot_mapping, Tensor(float32)? k_scale=1.0, Tensor(float32)? v_scale=1.0,
  str kv_cache_dtype="auto")
host_tensors: [k_scale, v_scale]
doc: |
  As `reshape_and_cache_flash`, for a `key_cache` [blocks, H, D / x, block size, x] and a
  `value_cache` [blocks, H, D, block size].
