#ifndef INFINI_OPS_OPS_CONVOLUTION_FIXED_RANK_H_
#define INFINI_OPS_OPS_CONVOLUTION_FIXED_RANK_H_

// `conv1d`, `conv2d` and `conv3d` as `convolution`.

#include "core/adapter.h"
#include "infini/ops/operators/convolution.h"
#include "ops/checks.h"
#include "ops/convolution/window.h"

namespace infini::ops::rules {

inline constexpr int64_t kNoOutputPadding[] = {0};
// With this on both sides, any kernel fits.
inline constexpr int64_t kAmplePadding[] = {1 << 30};

template <typename Args>
Dims<int64_t> NamedPadding(const Args& args) {
  if (args.padding == "valid") return Dims<int64_t>(1);
  Require(args.padding == "same",
          R"(`padding` must be a list, "valid" or "same", got ")", args.padding,
          "\"");
  const ConvolutionArgs padded{
      args.input,    args.weight, args.bias,        args.stride, kAmplePadding,
      args.dilation, false,       kNoOutputPadding, args.groups, args.out};
  Dims<int64_t> padding;
  for (int64_t dim = 0; dim < static_cast<int64_t>(args.input.ndim()) - 2;
       ++dim) {
    const Window window = WindowOf(padded, dim);
    Require(window.stride == 1,
            R"(`stride` must be 1 with "same" padding, got )", args.stride);
    const int64_t total = window.dilation * (window.kernel - 1);
    padding.push_back(total / 2);
    padding.push_back(total - total / 2);
  }
  return padding;
}

template <typename Args>
void AdaptFixedRank(size_t dims, const Args& args, Next<ConvolutionArgs> next) {
  RequireRank("input", args.input, dims + 2);
  RequireRank("weight", args.weight, dims + 2);
  const auto with = [&](Span<int64_t> padding) {
    next({args.input, args.weight, args.bias, args.stride, padding,
          args.dilation, false, kNoOutputPadding, args.groups, args.out});
  };
  if constexpr (std::is_same_v<decltype(args.padding), std::string_view>) {
    with(NamedPadding(args));
  } else {
    with(args.padding);
  }
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_CONVOLUTION_FIXED_RANK_H_
