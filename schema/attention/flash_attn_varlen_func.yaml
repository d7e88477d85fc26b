signature: >-
  flash_attn_varlen_func(Tensor q, Tensor k, Tensor v, Tensor cu_seqlens_q, Tensor cu_seqlens_k,
  Tensor? alibi_slopes, Tensor? block_table, int max_seqlen_q, int max_seqlen_k,
  float dropout_p=0.0, float? softmax_scale, bool causal=False, int[] window_size=[-1, -1],
  float softcap=0.0, bool deterministic=False, bool return_attn_probs=False,
  str kv_cache_dtype="auto", Tensor? k_scale, Tensor? v_scale, Tensor? seqused_k,
  bool batch_invariant=False, Tensor? sinks, Tensor? tree_mask) -> Tensor out, Tensor? softmax_lse,
  Tensor? s_dmask
shorthands:
  - >-
    flash_attn_varlen_func(Tensor q, Tensor k, Tensor v, Tensor cu_seqlens_q, Tensor cu_seqlens_k,
    int max_seqlen_q, int max_seqlen_k) -> Tensor out
  - >-
    flash_attn_varlen_func(Tensor q, Tensor k, Tensor v, Tensor cu_seqlens_q, Tensor cu_seqlens_k,
    Tensor? alibi_slopes, Tensor? block_table, int max_seqlen_q, int max_seqlen_k,
    float dropout_p=0.0, float? softmax_scale, bool causal=False, int[] window_size=[-1, -1],
    float softcap=0.0, bool deterministic=False, bool return_attn_probs=False) -> Tensor out,
    Tensor? softmax_lse, Tensor? s_dmask
  - >-
    flash_attn_varlen_func(Tensor q, Tensor k, Tensor v, Tensor cu_seqlens_q, Tensor cu_seqlens_k,
    int max_seqlen_q, int max_seqlen_k, float dropout_p=0.0, float? softmax_scale,
    bool causal=False, int[] window_size=[-1, -1], float softcap=0.0, Tensor? alibi_slopes,
    bool deterministic=False, bool return_attn_probs=False, Tensor? block_table) -> Tensor out,
    Tensor? softmax_lse, Tensor? s_dmask
aliasing: {out: [q]}
outputs:
  out: new([q.shape[0], q.shape[1], v.shape[-1]])
  softmax_lse: new([q.shape[1], q.shape[0]], float32) if return_attn_probs else None
  s_dmask: new([0]) if return_attn_probs else None
doc: |
  Attention over sequences of different lengths, packed as `q` [Tq, H, D] and `k`, `v`
  [Tk, Hk, D], with int32 prefix sums `cu_seqlens_*` [B + 1]. With `block_table` [B, pages],
  `k` and `v` are [pages, page size, Hk, D]. `v` may have narrower heads, and `out` then has too.
  Masks align at the bottom right. A query with no keys gives zeros, and +inf in `softmax_lse`
  [H, Tq]. That and the empty `s_dmask` are passed exactly when `return_attn_probs` is true.
  `dropout_p` must be 0. int32 `seqused_k` [B] counts the keys that each sequence uses. With it
  and `block_table`, `cu_seqlens_k` is not read, so `cu_seqlens_q` may stand in. `tree_mask` is
  [Tq, W]. It, `sinks`, `batch_invariant` and float8 are as in `flash_attn_with_kvcache`.
example: |
  >>> q = k = np.zeros((3, 1, 8), np.float32)
  >>> v = q + np.float32([2, 4, 9]).reshape(3, 1, 1)
  >>> ends = np.int32([0, 2, 3])  # Sequences of 2 tokens and of 1.
  >>> out = ops.flash_attn_varlen_func(q, k, v, ends, ends, 2, 2, causal=True)
  >>> out[:, 0, 0].tolist()
  [2.0, 3.0, 9.0]
