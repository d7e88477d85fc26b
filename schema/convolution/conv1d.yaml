signature: >-
  conv1d(Tensor input, Tensor weight, Tensor? bias, int[] stride=[1], int[] padding=[0],
  int[] dilation=[1], int groups=1) -> Tensor out
more_forms:
  - signature: >-
      conv1d(Tensor input, Tensor weight, Tensor? bias, int[] stride=[1], str padding,
      int[] dilation=[1], int groups=1) -> Tensor out
adapts: convolution
doc: |
  `convolution` in 1 dimension. `padding` may also be "valid", or with a stride of 1, "same".
example: |
  >>> ops.conv1d(np.float32([[[1, 2, 4]]]), np.float32([[[-1, 1]]])).tolist()
  [[[1.0, 2.0]]]
