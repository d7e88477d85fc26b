#include "infini/ops/operators/convolution.h"

#include "ops/checks.h"
#include "ops/convolution/window.h"

namespace infini::ops {

namespace {

// So that products of two fit 64 bits with room to spare.
constexpr int64_t kLargestEntry = 1 << 30;

int64_t EntryOf(const char* name, Span<int64_t> list, size_t count,
                size_t index, int64_t lowest) {
  Require(list.size() == count || list.size() == 1, "`", name, "` must have ",
          count, " entries, got ", list);
  const int64_t entry = list[list.size() == 1 ? 0 : index];
  Require(lowest <= entry && entry <= kLargestEntry, "`", name,
          "` must hold values from ", lowest, " to 2^30, got ", list);
  return entry;
}

Tensor OutputOf(const ConvolutionArgs& args) {
  const Tensor& weight = args.weight;
  rules::RequireRank("input", args.input, 3, 2 + kMostSpatialDims);
  rules::RequireRank("weight", weight, args.input.ndim());
  Require(InRange(args.groups - 1, kLargestEntry) &&
              Extent(weight, 0) % args.groups == 0,
          "`groups` must be positive and divide the ", weight.size(0),
          " rows of `weight`, got ", args.groups);
  const size_t grouped = weight.size(1) * args.groups;
  const size_t channels = args.transposed ? weight.size(0) : grouped;
  Require(args.input.size(1) == channels, "`input` must have ", channels,
          " channels, got shape ", args.input.shape());
  Tensor::Shape shape{args.input.size(0),
                      args.transposed ? grouped : weight.size(0)};
  while (shape.size() < weight.ndim()) {
    shape.push_back(
        WindowOf(args, static_cast<int64_t>(shape.size()) - 2).output);
  }
  return rules::Spec(shape, args.input);
}

}  // namespace

Window WindowOf(const ConvolutionArgs& args, int64_t dim) {
  const size_t dims = args.input.ndim() - 2;
  Window window{Extent(args.input, 2 + dim), Extent(args.weight, 2 + dim)};
  Require(InRange(window.kernel - 1, kLargestEntry) &&
              InRange(window.input, 4 * kLargestEntry),
          "`weight` must have spatial sizes from 1 to 2^30, and `input` below "
          "2^32, got shapes ",
          args.weight.shape(), " and ", args.input.shape());
  window.stride = EntryOf("stride", args.stride, dims, dim, 1);
  window.dilation = EntryOf("dilation", args.dilation, dims, dim, 1);
  const size_t sides = args.padding.size() == 2 * dims ? 2 : 1;
  window.padding =
      EntryOf("padding", args.padding, sides * dims, sides * dim, 0);
  const int64_t padding =
      window.padding + EntryOf("padding", args.padding, sides * dims,
                               sides * dim + sides - 1, 0);
  const int64_t extra =
      EntryOf("output_padding", args.output_padding, dims, dim, 0);
  Require(extra < (args.transposed ? Max(window.stride, window.dilation) : 1),
          "`output_padding` must be zeros, or if transposed, below the stride "
          "or the dilation, got ",
          args.output_padding);

  const int64_t reach = window.dilation * (window.kernel - 1) + 1;
  const int64_t slack = args.transposed ? (window.input - 1) * window.stride +
                                              reach + extra - padding - 1
                                        : window.input + padding - reach;
  Require(slack >= 0, "`input` of shape ", args.input.shape(),
          " is too small for `weight` of shape ", args.weight.shape(),
          " with padding ", args.padding);
  window.output = slack / (args.transposed ? 1 : window.stride) + 1;
  return window;
}

namespace rules {

Outputs Infer(const ConvolutionArgs& args) { return {OutputOf(args)}; }

void Check(const ConvolutionArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireDtype("weight", args.weight, args.input.dtype());
  RequireLike("out", args.out, OutputOf(args));
  if (args.bias)
    RequireLike("bias", *args.bias, Spec({args.out.size(1)}, args.input));
}

}  // namespace rules

}  // namespace infini::ops
