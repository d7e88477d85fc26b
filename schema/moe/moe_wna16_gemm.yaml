signature: >-
  moe_wna16_gemm(Tensor input, Tensor b_qweight, Tensor b_scales, Tensor? b_qzeros,
  Tensor? topk_weights, Tensor sorted_token_ids, Tensor expert_ids, Tensor num_tokens_post_pad,
  int top_k, int block_size_m, int block_size_n=0, int block_size_k=0, int bit=4) -> Tensor output
outputs:
  output: new([input.shape[0], top_k, b_qweight.shape[1]])
doc: |
  For each route that `moe_align_block_size` has listed in blocks of `block_size_m`, multiplies its
  token's row of `input` [M, K] by its expert's weight, and by its float32 `topk_weights`. Other rows
  of `output` [M, top_k, N] are zeros. `b_qweight` is uint8 [E, N, K * bit / 8] and `b_qzeros` uint8
  [E, N * bit / 8, G], low nibble first; without them the zero point is 2^(bit - 1). `b_scales` is
  [E, N, G]. The other block sizes are not read.
