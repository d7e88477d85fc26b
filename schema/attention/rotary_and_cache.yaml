signature: >-
  rotary_and_cache(Tensor positions, Tensor! query, Tensor! key, Tensor value, Tensor? query_norm,
  Tensor? key_norm, Tensor cos_sin_cache, Tensor slot_mapping, float32 eps=1e-6, bool is_neox=True,
  Tensor! key_cache, Tensor! value_cache, str kv_cache_dtype="auto", Tensor(float32)? k_scale=1.0,
  Tensor(float32)? v_scale=1.0, float32 norm_offset=0.0)
shorthands:
  - >-
    rotary_and_cache(Tensor positions, Tensor! query, Tensor! key, Tensor value, Tensor? query_norm,
    Tensor? key_norm, Tensor cos_sin_cache, Tensor slot_mapping, float32 eps=1e-6,
    bool is_neox=True, Tensor! key_cache, Tensor! value_cache)
  - >-
    rotary_and_cache(Tensor positions, Tensor! query, Tensor! key, Tensor value, Tensor? query_norm,
    Tensor? key_norm, Tensor cos_sin_cache, Tensor slot_mapping, float32 eps=1e-6,
    bool is_neox=True, Tensor! key_cache, Tensor! value_cache, str kv_cache_dtype="auto",
    Tensor(float32)? k_scale=1.0, Tensor(float32)? v_scale=1.0)
host_tensors: [k_scale, v_scale]
doc: |
  Prepares `query` [T, H, D], and `key` and `value` [T, Hk, D], for attention, as these do in turn:
  `rms_norm` in place on each head, where its weight [D] is given; `rotary_embedding`; and
  `reshape_and_cache_flash`, whose `kv_cache_dtype` and scales it takes. `positions` and
  `slot_mapping` are [T]. D is even and at most 256. `norm_offset` is the norms' `weight_offset`.
