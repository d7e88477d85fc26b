signature: >-
  reshape_and_cache_flash(Tensor key, Tensor value, Tensor slot_mapping, Tensor k_scale,
  Tensor v_scale, str kv_cache_dtype, Tensor! key_cache, Tensor! value_cache)
doc: |
  Stores token t of `key` and `value` [T, H, D] at slot_mapping[t] of the caches
  [blocks, block size, H, D], where slots count through the blocks. Negative slots are skipped.
  `kv_cache_dtype` must be "auto", which ignores the float32 scales.
