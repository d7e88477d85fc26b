signature: >-
  flash_attn_varlen_func(Tensor q, Tensor k, Tensor v, Tensor cu_seqlens_q, Tensor cu_seqlens_k,
  Tensor? alibi_slopes, Tensor? block_table, int max_seqlen_q, int max_seqlen_k, float dropout_p,
  float? softmax_scale, bool causal, int[] window_size, float softcap, bool deterministic,
  bool return_attn_probs) -> Tensor out, Tensor? softmax_lse, Tensor? s_dmask
shorthands:
  - signature: >-
      flash_attn_varlen_func(Tensor q, Tensor k, Tensor v, Tensor cu_seqlens_q,
      Tensor cu_seqlens_k, int max_seqlen_q, int max_seqlen_k) -> Tensor out
    fills:
      dropout_p: 0.0
      causal: false
      window_size: [-1, -1]
      softcap: 0.0
      deterministic: false
      return_attn_probs: false
aliasing: exact
doc: |
  Attention over sequences of different lengths, packed as `q` [Tq, H, D] and `k`, `v`
  [Tk, Hk, D], with int32 prefix sums `cu_seqlens_*` [B + 1]. With `block_table` [B, pages],
  `k` and `v` are [pages, page size, Hk, D]. Masks align at the bottom right. A query with no
  keys gives zeros, and +inf in `softmax_lse` [H, Tq]. That and the empty `s_dmask` are passed
  exactly when `return_attn_probs` is true. `dropout_p` must be 0.
