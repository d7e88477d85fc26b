signature: >-
  conv3d(Tensor input, Tensor weight, Tensor? bias, int[] stride=[1], int[] padding=[0],
  int[] dilation=[1], int groups=1) -> Tensor out
more_forms:
  - signature: >-
      conv3d(Tensor input, Tensor weight, Tensor? bias, int[] stride=[1], str padding,
      int[] dilation=[1], int groups=1) -> Tensor out
adapts: convolution
doc: |
  `convolution` in 3 dimensions. `padding` may also be "valid", or with a stride of 1, "same".
