// The portable form: some rows of the weight at a time are dequantized to the
// input's dtype, few enough to stay in the L2 cache, and multiplied as plain
// ones. Bound by writing and reading them.

#include "native/cuda/ops/quantization/quantized_linear.h"

#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/shared/ops/quantization/in_steps.h"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::cuda {

namespace {

constexpr int64_t kMostDequantizedBytes = 16 << 20;
constexpr int kRun = kCodeBlock / 2;

// A thread takes a run of a row, and its neighbours the same of a tile's
// others.
template <typename T>
__global__ void DequantizeKernel(const PackedWeight weight, int64_t first_row,
                                 int64_t height, T* out) {
  int64_t item = ThreadIndex();
  const int64_t within = shared::TakeLast(item, kTileHeight);
  const int64_t place = shared::TakeLast(item, weight.depth() / kRun) * kRun;
  const int64_t row = item * kTileHeight + within;
  AwaitEarlierKernels();
  if (row >= height) return;
  const GroupTerms<float> terms = weight.TermsAt(first_row + row, place);
  Pack<T, kRun> values;
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    const uint32_t quad = weight.QuadAt(first_row + row, place + i / 4 * 4);
    values.Set(i, weight.Dequantize(quad, i % 4, terms));
  }
  StoreGlobal(values, out + row * weight.depth() + place);
}

}  // namespace

void Dequantize(const Context& context, const PackedWeight& weight,
                int64_t first_row, const Tensor& plain) {
  const int64_t height = Extent(plain, 0);
  const int64_t runs = RoundUp(height, kTileHeight) * weight.depth() / kRun;
  VisitType(FloatTypes{}, plain.dtype(), [&](auto type) {
    using T = decltype(type);
    Launch<DequantizeKernel<T>>(context, ThreadsFor(runs), weight, first_row,
                                height, plain.data<T>());
  });
}

void MultiplyDequantized(const Context& context, const PackedWeight& weight,
                         const LinearArgs& args, int64_t first_row,
                         decltype(&Dequantize) dequantize) {
  const auto row_bytes =
      weight.depth() * static_cast<int64_t>(args.input.element_size());
  const int64_t step =
      Min(RoundUp(CeilDiv(kMostDequantizedBytes, row_bytes), 128),
          weight.rows - first_row);
  shared::Temporaries temporaries(context);
  const Tensor rows =
      temporaries.Take({step, weight.depth()}, args.input.dtype());
  for (int64_t first = first_row; first < weight.rows; first += step) {
    const int64_t height = Min(step, weight.rows - first);
    const Tensor plain = Narrow(rows, 0, 0, height);
    dequantize(context, weight, first, plain);
    const std::optional<Tensor> bias =
        args.bias ? std::optional(Narrow(*args.bias, 0, first, height))
                  : std::nullopt;
    const Tensor out = Narrow(args.out, -1, first, height);
    // Not `linear`, whose float32 sums are less accurate.
    shared::Run(temporaries.context(),
                FusedLinearArgs{args.input, plain, bias, std::nullopt,
                                std::nullopt, 0, false, 0, out});
  }
}

void QuantizedLinear(const Context& context, const QuantizedLinearArgs& args) {
  shared::QuantizedLinearInSteps(
      context, args,
      [](const Context& steps, const PackedWeight& weight,
         const LinearArgs& product) {
        MultiplyDequantized(steps, weight, product, 0, Dequantize);
      });
}

}  // namespace infini::ops::cuda
