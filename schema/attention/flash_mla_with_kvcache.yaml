signature: >-
  flash_mla_with_kvcache(Tensor q, Tensor k_cache, Tensor block_table, Tensor cache_seqlens,
  int head_dim_v, float? softmax_scale, bool causal=False, int num_splits=0,
  bool return_softmax_lse=False, Tensor? k_scale, str kv_cache_dtype="auto", Tensor? tree_mask,
  bool batch_invariant=False) -> Tensor out, Tensor? softmax_lse
outputs:
  out: new([q.shape[0], q.shape[1], q.shape[2], head_dim_v])
  softmax_lse: new([q.shape[0], q.shape[2], q.shape[1]], float32) if return_softmax_lse else None
doc: |
  Latent attention (MLA) of absorbed queries `q` [B, Lq, H, D] over `k_cache` [pages, page size, D].
  All heads share each key, whose first `head_dim_v` channels are also its value. D is at most
  576, and `head_dim_v` at most 512. `softmax_scale` defaults to 1 / sqrt(D), which is not
  DeepSeek's. The rest is as in `flash_attn_with_kvcache`, with one `k_scale` for all.
example: |
  >>> k_cache = np.float32([[[2, 0], [4, 0]]])  # A page of two tokens.
  >>> q = np.float32([[[[0, 1]]]])
  >>> table, lengths = np.int32([[0]]), np.int32([2])
  >>> ops.flash_mla_with_kvcache(q, k_cache, table, lengths, 1).item()
  3.0
