// The portable form: some rows of the weight at a time are dequantized to the
// input's dtype, few enough to stay in the L2 cache, and multiplied as plain
// ones. Bound by writing and reading them.

#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/shared/ops/quantization/in_steps.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::cuda {

namespace {

constexpr int64_t kMostDequantizedBytes = 16 << 20;
constexpr int kRun = kCodeBlock / 2;

// A thread takes a run of a row.
template <typename T>
__global__ void DequantizeKernel(const PackedWeight weight, int64_t first_row,
                                 int64_t count, T* out) {
  AwaitEarlierKernels();
  const int64_t first = ThreadIndex() * kRun;
  if (first >= count) return;
  const int64_t row = first_row + first / weight.depth();
  const int64_t place = first % weight.depth();
  const int64_t group = row * weight.groups + place / weight.padded_group;
  const float scale = weight.scales.AtOffset(group) * weight.RowScale(row);
  const float zero = weight.zero_points ? weight.zero_points[group] : 0;
  const uint8_t* const bytes = weight.BytesAt(row, place);
  Pack<T, kRun> values;
#pragma unroll
  for (int i = 0; i < kRun; ++i)
    values.Set(i, (weight.ValueAt(bytes, i) - zero) * scale);
  StorePack(values, out + first);
}

void Multiply(const Context& context, const PackedWeight& weight,
              const LinearArgs& args) {
  const auto row_bytes =
      weight.depth() * static_cast<int64_t>(args.input.element_size());
  const int64_t step =
      Min(RoundUp(CeilDiv(kMostDequantizedBytes, row_bytes), 128), weight.rows);
  shared::Temporaries temporaries(context);
  const Tensor rows =
      temporaries.Take({step, weight.depth()}, args.input.dtype());
  for (int64_t first = 0; first < weight.rows; first += step) {
    const int64_t height = Min(step, weight.rows - first);
    const Tensor plain = Narrow(rows, 0, 0, height);
    VisitType(FloatTypes{}, plain.dtype(), [&](auto type) {
      using T = decltype(type);
      Launch<DequantizeKernel<T>>(context, ThreadsFor(Numel(plain) / kRun),
                                  weight, first, Numel(plain), plain.data<T>());
    });
    const std::optional<Tensor> bias =
        args.bias ? std::optional(Narrow(*args.bias, 0, first, height))
                  : std::nullopt;
    const Tensor out = Narrow(args.out, -1, first, height);
    // Not `linear`, whose float32 sums are less accurate.
    shared::Run(temporaries.context(),
                FusedLinearArgs{args.input, plain, bias, std::nullopt,
                                std::nullopt, 0, false, out});
  }
}

}  // namespace

void QuantizedLinear(const Context& context, const QuantizedLinearArgs& args) {
  shared::QuantizedLinearInSteps(context, args, Multiply);
}

}  // namespace infini::ops::cuda
