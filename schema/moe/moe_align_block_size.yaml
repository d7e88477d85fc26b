signature: >-
  moe_align_block_size(Tensor topk_ids, Tensor? expert_map, int num_experts, int block_size) ->
  Tensor sorted_token_ids, Tensor experts_ids, Tensor num_tokens_post_pad
doc: |
  Lists, expert by expert, the ascending flat positions in `topk_ids` that name it, padded to whole
  blocks with n, the number of positions. `experts_ids` names each block's expert, and
  `num_tokens_post_pad` [1] is the padded length. The tails are n and -1. Ids go through
  `expert_map` first, and are dropped if they are out of range before or after. All is int32.
