signature: >-
  rejection_sample(Tensor draft_tokens, Tensor cu_num_draft_tokens, Tensor target_probs,
  Tensor bonus_tokens, int max_drafts, Tensor? draft_probs, Tensor|int? seed, Tensor|int? offset)
  -> Tensor out
outputs:
  out: new([bonus_tokens.shape[0], max_drafts + 1], int32)
doc: |
  Verifies chains of draft tokens, so that what each request emits follows `target_probs` [N, V].
  Request b's drafts end at cu_num_draft_tokens[b] in `draft_tokens` [N]. Each is accepted with
  probability p / q, by its rows of `target_probs` and `draft_probs`; without the latter, q is 1.
  The first to be rejected is replaced by a draw from max(p - q, 0). If none is, bonus_tokens[b]
  follows. The rest of a row of `out` [B, max_drafts + 1] is -1. `seed` is required. Where it or
  `offset` is [B], a request's draft i takes draw offset[b] + i; otherwise draft n takes offset + n.
example: |
  >>> drafts, ends, bonus = np.int32([1, 0]), np.int32([2]), np.int32([7])
  >>> target = np.float32([[0, 1, 0], [0, 0, 1]])
  >>> ops.rejection_sample(drafts, ends, target, bonus, 2, seed=0).tolist()
  [[1, 2, -1]]
