signature: >-
  conv_infinilm(Tensor input, Tensor weight, Tensor? bias, int[] padding=[0], int[] stride=[1],
  int[] dilation=[1], int groups=1) -> Tensor out
adapts: convolution
with: {transposed: "false", output_padding: "{0}"}
doc: |
  Deprecated: use `convolution`.
