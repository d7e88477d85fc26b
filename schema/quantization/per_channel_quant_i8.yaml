signature: per_channel_quant_i8(Tensor x, Tensor! packed, Tensor! scale)
adapts: quantize
with:
  input: args.x
  scale: std::nullopt
  dtype: DataType::kInt8
  group_size: "0"
  per_tensor: "false"
  ue8m0: "false"
  out: args.packed
  scales: args.scale
doc: |
  `quantize` to int8 under the original's name. Despite it, `scale` [M, 1] has one for each row.
