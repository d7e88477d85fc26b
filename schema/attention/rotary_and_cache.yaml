signature: >-
  rotary_and_cache(Tensor positions, Tensor! query, Tensor! key, Tensor value, Tensor? query_norm,
  Tensor? key_norm, Tensor cos_sin_cache, Tensor slot_mapping, float32 eps=1e-6, bool is_neox=True,
  Tensor! key_cache, Tensor! value_cache)
doc: |
  Prepares `query` [T, H, D], and `key` and `value` [T, Hk, D], for attention, as these do in turn:
  `rms_norm` in place on each head, where its weight [D] is given; `rotary_embedding`; and
  `reshape_and_cache_flash`. `positions` and `slot_mapping` are [T]. D is even and at most 256.
