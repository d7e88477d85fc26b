signature: >-
  recurrent_gated_delta_rule(Tensor q, Tensor k, Tensor v, Tensor g, Tensor beta,
  Tensor! initial_state, Tensor? initial_state_indices, Tensor? final_state_indices,
  bool use_qk_l2norm=False, float32? scale, Tensor? has_initial_state, int pad_slot_id=-1)
  -> Tensor out, Tensor? final_state
more_shorthands:
  - >-
    recurrent_gated_delta_rule(Tensor q, Tensor k, Tensor v, Tensor g, Tensor beta,
    Tensor! initial_state, Tensor? initial_state_indices, Tensor? final_state_indices, Tensor! out,
    Tensor!? final_state, bool use_qk_l2norm=False)
written_only_with: {initial_state: final_state_indices}
adapts: chunk_gated_delta_rule
with: {chunk_size: "1"}
doc: |
  `chunk_gated_delta_rule` for decode: each row of the batch is a request, usually of one token.
