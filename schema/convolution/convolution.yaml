signature: >-
  convolution(Tensor input, Tensor weight, Tensor? bias, int[] stride=[1], int[] padding=[0],
  int[] dilation=[1], bool transposed=False, int[] output_padding=[0], int groups=1) -> Tensor out
outputs: by_hand
doc: |
  Convolves `input` [N, C, ...], of 1 to 3 spatial dimensions, as `torch.convolution` does. Each
  list has an entry for each of those dimensions, or one for all. `padding` may also have a pair for
  each: before and after.
