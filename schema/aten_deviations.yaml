# Where operators depart from what schema/aten.yaml and the rules would give.

# In-place functions that take a trailing `out`, and work on a copy of the input.
on_a_copy:
  - divide_.Scalar
  - divide_.Scalar_mode
  - fill_.Scalar
  - fill_.Tensor
  - index_fill_.int_Scalar
  - index_fill_.int_Tensor
  - masked_fill_.Scalar
  - masked_fill_.Tensor
  - multiply_.Scalar
  - random_.from
  - random_.to
  - set_.source_Tensor
  - set_.source_Tensor_storage_offset
  - subtract_.Scalar
  - true_divide_.Scalar

# Out functions that do not size their outputs, or on a GPU are wrong or missing,
# and the siblings that are called in their place, whose results are copied.
by_result:
  _batch_norm_with_update.out: _batch_norm_with_update
  _compute_linear_combination.out: _compute_linear_combination
  _native_batch_norm_legit.no_stats_out: _native_batch_norm_legit.no_stats
  _native_batch_norm_legit.out: _native_batch_norm_legit
  _stack.out: _stack
  batch_norm_elemt.out: batch_norm_elemt
  binary_cross_entropy.out: binary_cross_entropy
  binary_cross_entropy_backward.grad_input: binary_cross_entropy_backward
  bmm.dtype_out: bmm.dtype
  cudnn_convolution.out: cudnn_convolution
  narrow_copy.out: narrow_copy
  native_batch_norm.out: native_batch_norm
  normal.Tensor_float_out: normal.Tensor_float
  rrelu_with_noise.out: rrelu_with_noise

more_slots:
  add: [1]

# Overloads that stand in for the derived one. `with` gives ATen's arguments as
# C++ (see src/torch/aten/arguments.h); the others go by name, or default.
replacements:
  - signature: add(Tensor input, Tensor other, Scalar alpha=1) -> Tensor out
    calls: add.out
    with: {self: "Stretched(args.input, args.out)"}
  - signature: mul(Tensor input, Tensor other) -> Tensor out
    calls: mul.out
    with: {self: "Stretched(args.input, args.out)"}
  - signature: >-
      internal_native_batch_norm_legit(Tensor input, Tensor? weight, Tensor? bias, bool training,
      float momentum, float eps) -> Tensor out, Tensor save_mean, Tensor save_invstd
    calls: _native_batch_norm_legit.no_stats_out
    with: {training: RequireTraining(args.training)}
  - signature: >-
      rrelu_with_noise(Tensor input, float lower=0.125, float upper=0.3333333333333333,
      bool training=False) -> Tensor out, Tensor noise
    calls: rrelu_with_noise.out

# Overloads that follow torch's Python API. Beside each stands a deprecated one
# in ATen's own order. `weighted` losses take a weight that ATen's do not.
python_style:
  - signature: >-
      argsort(Tensor input, int dim=-1, bool descending=False, bool stable=False) -> Tensor out
    calls: argsort.stable_out
  - signature: >-
      binary_cross_entropy(Tensor input, Tensor target, Tensor? weight, bool? size_average,
      bool? reduce, str reduction="mean") -> Tensor out
    calls: binary_cross_entropy.out
    with: &reduction {reduction: LegacyReduction(args)}
  - signature: elu(Tensor input, float alpha=1.0) -> Tensor out
    calls: elu.out
  - signature: >-
      huber_loss(Tensor input, Tensor target, Tensor? weight, str reduction="mean", float delta=1.0)
      -> Tensor out
    calls: huber_loss.out
    with: {reduction: Reduction(args.reduction)}
    weighted: MeanBy::kCount
  - signature: >-
      max_unpool2d(Tensor input, Tensor indices, int[] kernel_size, int[]? stride,
      int[] padding=[0], int[]? output_size) -> Tensor out
    calls: max_unpool2d.out
    with: {output_size: "UnpooledSize(args, 2)"}
  - signature: >-
      max_unpool3d(Tensor input, Tensor indices, int[] kernel_size, int[]? stride,
      int[] padding=[0], int[]? output_size) -> Tensor out
    calls: max_unpool3d.out
    with:
      output_size: UnpooledSize(args, 3)
      stride: PerDim("stride", args.stride.value_or(args.kernel_size), 3)
      padding: PerDim("padding", args.padding, 3)
  - signature: >-
      mse_loss(Tensor input, Tensor target, Tensor? weight, bool? size_average, bool? reduce,
      str reduction="mean") -> Tensor out
    calls: mse_loss.out
    with: *reduction
    weighted: MeanBy::kWeight
  - signature: >-
      multi_margin_loss(Tensor input, Tensor target, Tensor? weight, int p=1, float margin=1.0,
      bool? size_average, bool? reduce, str reduction="mean") -> Tensor out
    calls: multi_margin_loss.out
    with: *reduction
  - signature: >-
      multilabel_margin_loss(Tensor input, Tensor target, bool? size_average, bool? reduce,
      str reduction="mean") -> Tensor out
    calls: multilabel_margin_loss.out
    with: *reduction
  - signature: >-
      nll_loss(Tensor input, Tensor target, Tensor? weight, bool? size_average,
      int ignore_index=-100, bool? reduce, str reduction="mean") -> Tensor out
    calls: nll_loss.out
    with: *reduction
  - signature: >-
      searchsorted(Tensor sorted_sequence, Tensor input, Tensor? sorter, bool out_int32=False,
      bool right=False, str? side) -> Tensor out
    calls: searchsorted.Tensor_out
  - signature: >-
      searchsorted(Tensor sorted_sequence, Scalar input, Tensor? sorter, bool out_int32=False,
      bool right=False, str? side) -> Tensor out
    calls: searchsorted.Scalar_out
  - signature: >-
      smooth_l1_loss(Tensor input, Tensor target, bool? size_average, bool? reduce,
      str reduction="mean", float beta=1.0) -> Tensor out
    calls: smooth_l1_loss.out
    with: *reduction
  - signature: >-
      soft_margin_loss(Tensor input, Tensor target, bool? size_average, bool? reduce,
      str reduction="mean") -> Tensor out
    calls: soft_margin_loss.out
    with: *reduction
  - signature: special_round(Tensor input) -> Tensor out
    calls: special_round.out
  - signature: tensordot(Tensor a, Tensor b, int dims=2) -> Tensor out
    calls: tensordot.out
    with: &contraction
      self: args.a
      other: args.b
      dims_self: ContractedDims(args.dims, 0)
      dims_other: ContractedDims(args.dims, 1)
  - signature: tensordot(Tensor a, Tensor b, int[][] dims) -> Tensor out
    calls: tensordot.out
    with: *contraction
