signature: >-
  convolution(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, int[]
  dilation, bool transposed, int[] output_padding, int groups) -> Tensor out
doc: |
  Convolves `input` [N, C, ...], of 1 to 3 spatial dimensions, as `torch.convolution` does. Each
  list has an entry for each of those dimensions, or one for all. `padding` may also have a pair for
  each: before and after.
