signature: >-
  reshape_and_cache(Tensor key, Tensor value, Tensor! key_cache, Tensor! value_cache, Tensor
  slot_mapping, Tensor k_scale, Tensor v_scale, str kv_cache_dtype)
doc: |
  As `reshape_and_cache_flash`, for a `key_cache` [blocks, H, D / x, block size, x] and a
  `value_cache` [blocks, H, D, block size].
