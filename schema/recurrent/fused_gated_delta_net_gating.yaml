signature: >-
  fused_gated_delta_net_gating(Tensor A_log, Tensor a, Tensor b, Tensor dt_bias, float32 beta=1.0,
  float32 threshold=20.0) -> Tensor g, Tensor beta_output
outputs:
  g: new(a.shape, float32)
  beta_output: new(a.shape, float32)
doc: |
  The delta rule's gates, in float32, from `a` and `b` [..., H] and `A_log` and `dt_bias` [H]:
  g = -e^A_log * softplus(a + dt_bias), and beta_output = sigmoid(b). `beta` and `threshold` are
  those of torch's softplus.
