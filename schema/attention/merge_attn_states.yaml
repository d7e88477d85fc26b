signature: >-
  merge_attn_states(Tensor prefix_output, Tensor prefix_lse, Tensor suffix_output,
  Tensor suffix_lse) -> Tensor output, Tensor? output_lse
aliasing: {output: [prefix_output, suffix_output], output_lse: [prefix_lse, suffix_lse]}
outputs:
  output_lse: new(prefix_lse.shape, float32)
doc: |
  Joins attention over two disjoint sets of keys into attention over both. The outputs are
  [T, H, D] with float32 log-sum-exps [H, T], or [B, L, H, D] with [B, H, L]. A side whose
  log-sum-exp is either infinity is empty, and its output is ignored. Two empty sides give zeros
  and +inf.
example: |
  >>> one, five = np.float32([[[1]]]), np.float32([[[5]]])
  >>> light, heavy = np.log(np.float32([[[1]], [[3]]]))
  >>> out, lse = ops.merge_attn_states(one, light, five, heavy)
  >>> round(out.item(), 5), round(np.exp(lse).item(), 5)
  (4.0, 4.0)
