// Threads share strips of the used experts' weights, so that each weight is
// read once, and one token's few experts still occupy them all. A thread runs
// the ordinary product on its strips, and is bound as that is.

#include "native/cpu/ops/moe/grouped_product.h"

#include "native/cpu/ops/matmul/multiply.h"
#include "native/cpu/ops/quantization/multiply.h"
#include "native/cpu/simd/chunks.h"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Whole tiles of every product. The last strip takes what is left over.
constexpr int64_t kStripRows = 192;
// Or else the bits would depend on how threads share the strips.
static_assert(kStripRows >= kWideColumns);

// Calls `multiply(expert, first, product)` for runs of strips, where `first` is
// the weight's row. `product.weight` has a shape alone.
template <typename Multiply>
void ForEachStrip(const Tensor& input, const ExpertWeights& weights,
                  const SortedRoutes& routes, const Tensor& out,
                  const Multiply& multiply) {
  const int64_t n = weights.outputs();
  const int64_t strips = Max<int64_t>(n / kStripRows, 1);
  const auto run = [&](const SortedRoutes::Group& group, int64_t begin,
                       int64_t end) {
    const int64_t first = begin * kStripRows;
    const int64_t width = (end == strips ? n : end * kStripRows) - first;
    const auto own = [&](const Tensor& rows) {
      return ops::Narrow(rows, 0, group.first_row, group.rows);
    };
    std::optional<Tensor> bias;
    if (weights.bias)
      bias = ops::Narrow(ops::Select(*weights.bias, 0, group.expert), 0, first,
                         width);
    const Tensor shape(nullptr, {width, Extent(input, 1)}, input.dtype(),
                       input.device());
    multiply(group.expert, first,
             LinearArgs{own(input), shape, bias,
                        ops::Narrow(own(out), 1, first, width)});
  };
  const auto groups = static_cast<int64_t>(routes.groups.size());
  const int64_t work = Min(n, kStripRows) * Extent(input, 1);
  ParallelFor(groups * strips, work, [&](int64_t task, int64_t end) {
    for (int64_t group = task / strips; task < end; task = ++group * strips) {
      run(routes.groups[group], task - group * strips,
          Min(end - group * strips, strips));
    }
  });
}

// With each channel where its expert's codes are, and zeros for their padding.
// It goes by rows, since `shared::Arranged`, with a task for each element,
// would cost a quarter of a layer's time.
Tensor Arranged(const Tensor& input, const PackedExperts& experts,
                const SortedRoutes& routes, shared::Temporaries& temporaries) {
  const int64_t depth = experts.At(0).depth();
  const Tensor arranged =
      temporaries.Take({routes.rows(), depth}, input.dtype());
  const auto arrange = [&](auto bits, const SortedRoutes::Group& group) {
    using Bits = decltype(bits);
    const PackedWeight weight = experts.At(group.expert);
    const Bits* const from =
        input.data<Bits>() + group.first_row * weight.inputs;
    Bits* const to = arranged.data<Bits>() + group.first_row * depth;
    std::memset(to, 0, group.rows * depth * sizeof(Bits));
    for (int64_t row = 0; row < group.rows; ++row) {
      for (int64_t i = 0; i < weight.inputs; ++i) {
        if (const int64_t place = weight.PlaceOf(i); InRange(place, depth))
          to[row * depth + place] = from[row * weight.inputs + i];
      }
    }
  };
  const auto groups = static_cast<int64_t>(routes.groups.size());
  ParallelForEach(groups, Numel(arranged) / groups, [&](int64_t i) {
    input.element_size() == 2 ? arrange(uint16_t{}, routes.groups[i])
                              : arrange(uint32_t{}, routes.groups[i]);
  });
  return arranged;
}

}  // namespace

void Gather(const Tensor& input, const std::optional<Tensor>& scales,
            const SortedRoutes& routes, const Tensor& out) {
  const int64_t width = Extent(out, 1);
  const shared::Floats<2> scale_at(scales);
  VisitType(FloatTypes{}, out.dtype(), [&](auto type) {
    using T = decltype(type);
    ParallelForEach(routes.rows(), width, [&](int64_t row) {
      int64_t token = routes.route_of[row];
      const int64_t choice = shared::TakeLast(token, Extent(input, 1));
      const Run<T> from =
          RowAt<T>(input, token * input.stride(0) + choice * input.stride(1));
      const Run<T> to = RowAt<T>(out, row * width);
      if (!scale_at) return CopyRun(from, to, width);
      const float scale = scale_at(token, choice);
      ForEachChunk(width, AreDense(from), [=](auto chunk) {
        Store(Load(from, chunk) * scale, to, chunk);
      });
    });
  });
}

void MultiplyGroups(const Context& context, const Tensor& input,
                    const ExpertWeights& weights, const SortedRoutes& routes,
                    bool int8_input, const Tensor& out) {
  if (out.numel() == 0) return;
  if (!weights.is_packed) {
    return ForEachStrip(
        input, weights, routes, out,
        [&](int expert, int64_t first, const LinearArgs& product) {
          const Tensor strip =
              ops::Narrow(ops::Select(weights.parts[0], 0, expert), 0, first,
                          Extent(product.out, 1));
          Multiply(MatrixProduct(product.input, strip.T(), product.bias,
                                 product.out));
        });
  }
  const PackedExperts experts(weights.parts);
  const shared::PackedProduct multiply = ProductFor(experts.At(0), int8_input);
  shared::Temporaries temporaries(context);
  ForEachStrip(experts.At(0).is_in_order()
                   ? input
                   : Arranged(input, experts, routes, temporaries),
               weights, routes, out,
               [&](int expert, int64_t first, const LinearArgs& product) {
                 PackedWeight strip = experts.At(expert, first);
                 strip.rows = Extent(product.out, 1);
                 multiply(context, strip, product);
               });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
