signature: >-
  fused_qk_norm_rope(Tensor! qkv, int num_heads_q, int num_heads_k, int num_heads_v, int head_dim,
  float32 eps=1e-6, Tensor q_weight, Tensor k_weight, Tensor cos_sin_cache, bool is_neox=True,
  Tensor position_ids, int forced_token_heads_per_warp=-1)
doc: |
  `fused_qk_norm`, and then `rotary_embedding` of those heads at the int64 `position_ids` [T].
  `forced_token_heads_per_warp` has no effect.
