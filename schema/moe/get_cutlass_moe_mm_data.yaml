signature: >-
  get_cutlass_moe_mm_data(Tensor topk_ids, int num_experts, int n, int k, bool is_gated=True) ->
  Tensor expert_offsets, Tensor problem_sizes1, Tensor problem_sizes2, Tensor input_permutation,
  Tensor output_permutation, Tensor? blockscale_offsets
shorthands:
  - >-
    get_cutlass_moe_mm_data(Tensor topk_ids, int num_experts, int n, int k) ->
    Tensor expert_offsets, Tensor problem_sizes1, Tensor problem_sizes2, Tensor input_permutation,
    Tensor output_permutation, Tensor? blockscale_offsets
infers_outputs: false
doc: |
  Sorts the routes, which are the flat positions in `topk_ids` [T, K], by expert, for CUTLASS's
  grouped products. All is int32. `expert_offsets` [E + 1] sums the experts' counts c from 0, and
  `blockscale_offsets` sums them rounded up to 128. The rows of the problem sizes, [E, 3], are
  (c, 2n, k), or (c, n, k) unless `is_gated`, and (c, k, n). With at most 64 routes and no
  `blockscale_offsets`, their first two columns swap. `output_permutation` gives each route's place,
  and `input_permutation` each place's token, or -1. The id -1 gets the place after the last, and
  others that are out of range get -1.
