signature: >-
  reshape_and_cache_flash(Tensor key, Tensor value, Tensor slot_mapping, Tensor k_scale,
  Tensor v_scale, str kv_cache_dtype, Tensor! key_cache, Tensor! value_cache)
doc: |
  Stores token t of `key` and `value` [T, H, D] at slot_mapping[t] of the caches
  [blocks, block size, H, D], where slots count through the blocks. Negative slots are skipped.
  A `kv_cache_dtype` of "auto" copies. "fp8" or "fp8_e4m3", and "fp8_e5m2", divide by the float32
  scales, of 1 or H elements, and saturate; those caches have that float8 dtype, or uint8.
