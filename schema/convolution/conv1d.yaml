signature: >-
  conv1d(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, int[] dilation, int
  groups) -> Tensor out
more_forms:
  - signature: >-
      conv1d(Tensor input, Tensor weight, Tensor? bias, int[] stride, str padding, int[] dilation,
      int groups) -> Tensor out
adapts: convolution
doc: |
  `convolution` in 1 dimension. `padding` may also be "valid", or with a stride of 1, "same".
