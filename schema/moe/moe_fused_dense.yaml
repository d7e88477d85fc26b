signature: >-
  moe_fused_dense(Tensor! output, Tensor hidden_states, Tensor w13, Tensor w2, Tensor topk_weights,
  Tensor topk_ids, Tensor sorted_token_ids, Tensor expert_ids, Tensor num_tokens_post_padded,
  uint64 block_size, Tensor? bias1, Tensor? bias2)
more_shorthands:
  - >-
    moe_fused_dense(Tensor! output, Tensor hidden_states, Tensor w13, Tensor w2,
    Tensor topk_weights, Tensor topk_ids, Tensor sorted_token_ids, Tensor expert_ids,
    Tensor num_tokens_post_padded, uint64 block_size)
adapts: fused_moe
with:
  input: args.hidden_states
  gate_up: args.w13
  down: args.w2
  gate_up_bias: args.bias1
  down_bias: args.bias2
  activation: '"silu"'
  interleaved: "false"
  weight_on_input: "false"
  alpha: "1"
  limit: "1"
  int8_input: "false"
  out: args.output
aliasing: {output: [hidden_states]}
doc: |
  `fused_moe` with the silu gate, under the original's name. The routes are those of `topk_ids`; the
  outputs of `moe_align_block_size` that follow it are not read.
