signature: >-
  fused_qk_rms_norm(Tensor q, Tensor kv, Tensor q_weight, Tensor kv_weight, float32 eps=1e-6)
  -> Tensor q_output, Tensor kv_output
aliasing: {q_output: [q], kv_output: [kv]}
outputs:
  kv_output: new(kv.shape, kv.dtype)
doc: |
  `rms_norm` of `q` and of `kv`, each with its own weight.
