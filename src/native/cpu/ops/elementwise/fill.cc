// Threads share the elements. Bound by memory.

#include "infini/ops/operators/fill.h"

#include <algorithm>

#include "core/context.h"
#include "native/cpu/runs.h"
#include "ops/elementwise/fill.h"

namespace infini::ops::cpu {

namespace {

void FillWith(uint64_t bits, const Tensor& out) {
  VisitBits(out.dtype(), [&](auto type) {
    using T = decltype(type);
    ForEachRunOf<T>(
        [value = static_cast<T>(bits)](int64_t length, Run<T> run) {
          if (run.stride == 1)
            return std::fill(run.data, run.data + length, value);
          for (int64_t i = 0; i < length; ++i) run[i] = value;
        },
        out);
  });
}

}  // namespace

void Fill(const Context& /*context*/, const FillArgs& args) {
  FillWith(BitsOf(args.value, args.out.dtype()), args.out);
}

void Fill(const Context& /*context*/, const FillArgs2& args) {
  FillWith(BitsOf(args.value, args.out.dtype()), args.out);
}

}  // namespace infini::ops::cpu
