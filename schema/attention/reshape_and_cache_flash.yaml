signature: >-
  reshape_and_cache_flash(Tensor key, Tensor value, Tensor slot_mapping,
  Tensor(float32)? k_scale=1.0, Tensor(float32)? v_scale=1.0, str kv_cache_dtype="auto",
  Tensor! key_cache, Tensor! value_cache)
more_shorthands:
  - >-
    reshape_and_cache_flash(Tensor key, Tensor value, Tensor slot_mapping, Tensor! key_cache,
    Tensor! value_cache)
host_tensors: [k_scale, v_scale]
doc: |
  Stores token t of `key` and `value` [T, H, D] at slot_mapping[t] of the caches [blocks, block
  size, H, D], where slots count through the blocks. Negative slots are skipped. A `kv_cache_dtype`
  of "auto" copies, and needs no scales. "fp8" or "fp8_e4m3", and "fp8_e5m2", divide by the float32
  scales, of 1 or H elements, and saturate; those caches have that float8 dtype, or uint8. A single
  scale may be a number, or on the host.
example: |
  >>> key_cache, value_cache = np.zeros((2, 4, 16, 1, 8), np.float32)
  >>> key = value = np.ones((1, 1, 8), np.float32)
  >>> slots = np.int64([18])
  >>> ops.reshape_and_cache_flash(key, value, slots, key_cache, value_cache)
  >>> key_cache[1, :4, 0, 0].tolist()
  [0.0, 0.0, 1.0, 0.0]
