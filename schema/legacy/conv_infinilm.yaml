signature: >-
  conv_infinilm(Tensor input, Tensor weight, Tensor? bias, int[] padding, int[] stride, int[]
  dilation, int groups) -> Tensor out
adapts: convolution
with: {transposed: "false", output_padding: "{0}"}
doc: |
  Deprecated: use `convolution`.
