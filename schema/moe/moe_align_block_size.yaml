signature: >-
  moe_align_block_size(Tensor topk_ids, Tensor? expert_map, int num_experts, int block_size) ->
  Tensor sorted_token_ids, Tensor experts_ids, Tensor num_tokens_post_pad
outputs:
  sorted_token_ids: >-
    new([topk_ids.numel() + min(topk_ids.numel(), num_experts) * (block_size - 1)], int32)
  experts_ids: new([(sorted_token_ids.shape[0] + block_size - 1) // block_size], int32)
  num_tokens_post_pad: new([1], int32)
doc: |
  Lists, expert by expert, the ascending flat positions in `topk_ids` that name it, padded to whole
  blocks with n, the number of positions. `experts_ids` names each block's expert, and
  `num_tokens_post_pad` [1] is the padded length. The tails are n and -1. Ids go through
  `expert_map` first, and are dropped if they are out of range before or after. All is int32.
