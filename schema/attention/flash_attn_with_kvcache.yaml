signature: >-
  flash_attn_with_kvcache(Tensor q, Tensor! k_cache, Tensor! v_cache, Tensor? k, Tensor? v,
  Tensor? rotary_cos, Tensor? rotary_sin, Tensor|int? cache_seqlens, Tensor? cache_batch_idx,
  Tensor? cache_leftpad, Tensor? block_table, Tensor? alibi_slopes, float? softmax_scale,
  bool causal=False, int[] window_size=[-1, -1], float softcap=0.0, bool rotary_interleaved=True,
  int num_splits=0, bool return_softmax_lse=False, Tensor? k_scale, Tensor? v_scale,
  str kv_cache_dtype="auto", bool batch_invariant=False, Tensor? sinks, Tensor? tree_mask)
  -> Tensor out, Tensor? softmax_lse
shorthands:
  - flash_attn_with_kvcache(Tensor q, Tensor k_cache, Tensor v_cache) -> Tensor out
  - >-
    flash_attn_with_kvcache(Tensor q, Tensor! k_cache, Tensor! v_cache, Tensor? k, Tensor? v,
    Tensor? rotary_cos, Tensor? rotary_sin, Tensor|int? cache_seqlens, Tensor? cache_batch_idx,
    Tensor? cache_leftpad, Tensor? block_table, Tensor? alibi_slopes, float? softmax_scale,
    bool causal, int[] window_size, float softcap, bool rotary_interleaved, int num_splits,
    bool return_softmax_lse) -> Tensor out, Tensor? softmax_lse
  - >-
    flash_attn_with_kvcache(Tensor q, Tensor! k_cache, Tensor! v_cache, Tensor? k, Tensor? v,
    Tensor? rotary_cos, Tensor? rotary_sin, Tensor|int? cache_seqlens, Tensor? cache_batch_idx,
    Tensor? cache_leftpad, Tensor? block_table, Tensor? alibi_slopes, float? softmax_scale,
    bool causal=False, int[] window_size=[-1, -1], float softcap=0.0, bool rotary_interleaved=True,
    int num_splits=0, bool return_softmax_lse=False, Tensor? k_scale, Tensor? v_scale,
    str kv_cache_dtype="auto") -> Tensor out, Tensor? softmax_lse
aliasing: {out: [q, k, v], k_cache: [k], v_cache: [v]}
written_only_with: {k_cache: k, v_cache: v}
outputs:
  out: new([q.shape[0], q.shape[1], q.shape[2], v_cache.shape[3]])
  softmax_lse: new([q.shape[0], q.shape[2], q.shape[1]], float32) if return_softmax_lse else None
doc: |
  Attention of `q` [B, Lq, H, D] over caches [Bc, L, Hk, D], or [pages, page size, Hk, D] with
  `block_table`. Row b uses cache row cache_batch_idx[b], and its keys from cache_leftpad[b] up
  to cache_seqlens[b]. `k` and `v` [B, Ln, Hk, D] are stored after those and attended to.
  `rotary_cos` and `rotary_sin` [P, R / 2] turn the queries and the new keys, leaving `q` and `k`
  unchanged. Masks align at the bottom right. `softmax_lse` [B, H, Lq] is passed exactly when
  `return_softmax_lse` is true. `num_splits` is a tuning hint; 0 is automatic.
  `kv_cache_dtype` and the scales, which default to 1, are as in `reshape_and_cache_flash`.
  Values may have narrower heads, and `out` then has too. `sinks` [H] are scores that join each
  head's softmax, and have no value. Where the bool `tree_mask` [B, Lq, W] is false, it hides one
  of the sequence's last W keys. With `batch_invariant`, a row's bits depend neither on the batch
  nor on how the sequence's queries are divided among calls.
example: |
  >>> k_cache, v_cache = np.zeros((2, 4, 16, 1, 8), np.float32)  # 4 pages.
  >>> q = k = v = np.ones((1, 1, 1, 8), np.float32)  # One new token.
  >>> out = ops.flash_attn_with_kvcache(
  ...     q, k_cache, v_cache, k, v, cache_seqlens=np.int32([16]),
  ...     block_table=np.int32([[3, 1]]), causal=True)
  >>> out.shape, v_cache[1, 0, 0, 0].item()  # It went to the second page.
  ((1, 1, 1, 8), 1.0)
