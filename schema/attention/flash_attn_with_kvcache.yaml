signature: >-
  flash_attn_with_kvcache(Tensor q, Tensor! k_cache, Tensor! v_cache, Tensor? k, Tensor? v,
  Tensor? rotary_cos, Tensor? rotary_sin, Tensor|int? cache_seqlens, Tensor? cache_batch_idx,
  Tensor? cache_leftpad, Tensor? block_table, Tensor? alibi_slopes, float? softmax_scale,
  bool causal, int[] window_size, float softcap, bool rotary_interleaved, int num_splits,
  bool return_softmax_lse, Tensor? k_scale, Tensor? v_scale, str kv_cache_dtype) -> Tensor out,
  Tensor? softmax_lse
shorthands:
  - signature: flash_attn_with_kvcache(Tensor q, Tensor k_cache, Tensor v_cache) -> Tensor out
    fills:
      causal: false
      window_size: [-1, -1]
      softcap: 0.0
      rotary_interleaved: true
      num_splits: 0
      return_softmax_lse: false
      kv_cache_dtype: auto
  - signature: >-
      flash_attn_with_kvcache(Tensor q, Tensor! k_cache, Tensor! v_cache, Tensor? k, Tensor? v,
      Tensor? rotary_cos, Tensor? rotary_sin, Tensor|int? cache_seqlens, Tensor? cache_batch_idx,
      Tensor? cache_leftpad, Tensor? block_table, Tensor? alibi_slopes, float? softmax_scale,
      bool causal, int[] window_size, float softcap, bool rotary_interleaved, int num_splits,
      bool return_softmax_lse) -> Tensor out, Tensor? softmax_lse
    fills:
      kv_cache_dtype: auto
aliasing: exact
written_only_with: {k_cache: k, v_cache: v}
doc: |
  Attention of `q` [B, Lq, H, D] over caches [Bc, L, Hk, D], or [pages, page size, Hk, D] with
  `block_table`. Row b uses cache row cache_batch_idx[b], and its keys from cache_leftpad[b] up
  to cache_seqlens[b]. `k` and `v` [B, Ln, Hk, D] are stored after those and attended to.
  `rotary_cos` and `rotary_sin` [P, R / 2] turn the queries and the new keys, leaving `q` and `k`
  unchanged. Masks align at the bottom right. `softmax_lse` [B, H, Lq] is passed exactly when
  `return_softmax_lse` is true. `num_splits` is a tuning hint; 0 is automatic.
  `kv_cache_dtype` and the scales, which default to 1, are as in `reshape_and_cache_flash`.
