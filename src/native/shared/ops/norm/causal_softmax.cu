// A masked copy, and then `softmax` in place.

#include "core/loop_nest.h"
#include "core/views.h"
#include "infini/ops/operators/causal_softmax.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

template <typename T>
struct MaskRow {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    const Offsets<2> offsets = rows.At(row);
    const int64_t last = row % height + width - height;
    for (int64_t column = team::Lane(); column < width; column += team::kSize) {
      out[offsets[1] + column * steps[1]] =
          column <= last ? input[offsets[0] + column * steps[0]] : hidden;
    }
  }

  LoopNest<2> rows;
  const T* input;
  T* out;
  int64_t steps[2];
  int64_t height;
  int64_t width;
  T hidden;
};

}  // namespace

void CausalSoftmax(const Context& context, const CausalSoftmaxArgs& args) {
  VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    const MaskRow<T> task{RowsOf(args.input, args.out),
                          args.input.data<T>(),
                          args.out.data<T>(),
                          {args.input.stride(-1), args.out.stride(-1)},
                          Extent(args.out, -2),
                          Extent(args.out, -1),
                          Convert<T>(-kInfinity)};
    ForEachRow(context, task.rows.count, task.width, task);
  });
  Run(context, SoftmaxArgs{args.out, -1, std::nullopt, args.out});
}

}  // namespace infini::ops::shared
