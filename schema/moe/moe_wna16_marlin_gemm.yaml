signature: >-
  moe_wna16_marlin_gemm(Tensor a, Tensor b_q_weight, Tensor? b_bias_or_none, Tensor b_scales,
  Tensor? a_scales, Tensor? global_scale, Tensor? b_zeros_or_none, Tensor? g_idx_or_none,
  Tensor? perm_or_none, Tensor? locks, Tensor sorted_token_ids, Tensor expert_ids,
  Tensor num_tokens_past_padded, Tensor topk_weights, int moe_block_size, int top_k,
  bool mul_topk_weights, int b_type_id, int size_m, int size_n, int size_k, bool is_full_k=True,
  bool use_atomic_add=False, bool use_fp32_reduce=True, bool is_zp_float=False, int thread_k=-1,
  int thread_n=-1, int blocks_per_sm=-1) -> Tensor out
infers_outputs: false
doc: |
  `moe_wna16_gemm` on weights, scales, zero points and biases in Marlin's layouts, as vLLM prepares
  them, into `out` [M * top_k, N], whose rows without a route are left as they are. `b_type_id` is
  vLLM's for uint4b8, uint8b128, uint4, uint8 or float8_e4m3fn. `a` has the dtype of `out`, or is
  int8 with `a_scales`. There is no e2m1, and so no `global_scale`. `locks`, which the original
  calls `workspace`, and the arguments that tune its kernel are not read.
