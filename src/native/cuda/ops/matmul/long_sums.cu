// A BLAS may add float32 terms in one long chain, whose error grows with it, so
// it gets short parts of the depth. Those of a small result run as one batch,
// which fills the device; those of a large one accumulate in place.

#include "native/cuda/launch.cuh"
#include "native/cuda/ops/matmul/long_sums.h"
#include "native/cuda/ops/matmul/multiply.h"
#include "native/cuda/scratch.h"

namespace infini::ops::cuda {

namespace {

constexpr int64_t kChain = 128;
constexpr int64_t kMostParts = 256;            // Adding them is a chain too.
constexpr int64_t kMostPartialSums = 4 << 20;  // They stay in the L2 cache.
constexpr int64_t kFewestParts = 4;  // That repay the pass to add them.

struct PartialSums {
  const float* data;  // One contiguous result after another.
  int count;
  const float* c;  // Or null.
  float beta;
  float* y;
  LoopNest<2> elements;  // Of `y` and `c`.
};

__global__ void AddParts(const PartialSums sums) {
  const int64_t index = ThreadIndex();
  if (index >= sums.elements.count) return;
  const Offsets<2> offsets = sums.elements.At(index);
  AwaitEarlierKernels();
  float sum = 0;
#pragma unroll 8
  for (int part = 0; part < sums.count; ++part) {
    sum += sums.data[part * sums.elements.count + index];
  }
  if (sums.c != nullptr) sum += sums.beta * sums.c[offsets[1]];
  sums.y[offsets[0]] = sum;
}

// Of a single matrix product, whose depth is a multiple of `count`.
void MultiplyAsBatch(const Context& context, const MatrixProduct& product,
                     int64_t count) {
  const auto cut = [&](const Tensor& matrix) {
    return SwapDims(SplitLastDim(matrix, product.k() / count), 0, 1);
  };
  const Tensor& y = product.y;
  Scratch scratch(context);
  const Tensor results(
      scratch.Take<float>(count * y.numel()),
      Tensor::Shape{static_cast<size_t>(count), y.size(0), y.size(1)},
      y.dtype(), y.device());
  MatrixProduct parts(cut(product.a), SwapDims(cut(product.b.T()), 1, 2), {},
                      results);
  parts.alpha = product.alpha;
  Multiply(scratch.Remainder(), parts);
  Launch<AddParts>(
      context, ThreadsFor(Numel(y)),
      PartialSums{results.data<float>(), static_cast<int>(count),
                  product.c ? product.c->data<float>() : nullptr, product.beta,
                  y.data<float>(), ElementsOf(y, product.c.value_or(y))});
}

}  // namespace

void MultiplyInParts(const Context& context, const MatrixProduct& product) {
  if (product.k() <= kChain) return Multiply(context, product);
  const int64_t most_parts =
      product.y.ndim() > 2
          ? 1
          : Min(kMostParts, kMostPartialSums / Numel(product.y));
  MatrixProduct part = product;
  for (int64_t first = 0; first < product.k(); first += part.k()) {
    const int64_t rest = product.k() - first;
    const int64_t count = Min(most_parts, rest / kChain);
    const bool is_batch = count >= kFewestParts;
    const int64_t depth = is_batch ? count * kChain : Min(kChain, rest);
    part.a = Narrow(product.a, -1, first, depth);
    part.b = Narrow(product.b, -2, first, depth);
    is_batch ? MultiplyAsBatch(context, part, count) : Multiply(context, part);
    part.c = part.y;
    part.beta = 1;
  }
}

}  // namespace infini::ops::cuda
