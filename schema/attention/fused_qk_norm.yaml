signature: >-
  fused_qk_norm(Tensor! qkv, int num_heads_q, int num_heads_k, int num_heads_v, int head_dim,
  float32 eps=1e-6, Tensor q_weight, Tensor k_weight)
doc: |
  `rms_norm` in place on each query and key head of `qkv` [T, (Hq + Hk + Hv) * head_dim].
