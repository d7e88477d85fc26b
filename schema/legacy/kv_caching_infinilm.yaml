signature: >-
  kv_caching_infinilm(Tensor k, Tensor v, Tensor past_kv_lengths, Tensor! k_cache, Tensor! v_cache)
doc: |
  Deprecated: use `flash_attn_with_kvcache`. Writes [B, H, S, D] into caches [B, H, L, D], at each
  row's past length.
