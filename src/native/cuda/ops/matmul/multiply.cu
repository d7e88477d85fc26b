// Matrix products through a BLAS. It is column-major, so it is given the
// transposed product; what it cannot address goes through scratch memory.

#include "core/overlap.h"
#include "native/cuda/ops/elementwise/copy_tensor.h"
#include "native/cuda/ops/elementwise/map.cuh"
#include "native/cuda/ops/matmul/blas.h"
#include "native/cuda/ops/matmul/multiply.h"
#include "native/cuda/scratch.h"

namespace infini::ops::cuda {

namespace {

constexpr int64_t kMostBatches = 65535;  // In one launch.
constexpr int64_t kFullAlignment = 256;

bool IsRowMajor(const Tensor& matrices) {
  for (size_t dim = 0; dim < matrices.ndim(); ++dim) {
    if (matrices.shape()[dim] > 1 && matrices.strides()[dim] < 0) return false;
  }
  return (matrices.size(-1) == 1 || matrices.stride(-1) == 1) &&
         (matrices.size(-2) == 1 ||
          matrices.stride(-2) >= Extent(matrices, -1));
}

bool IsColumnMajor(const Tensor& matrices) {
  return IsRowMajor(SwapDims(matrices, -1, -2));
}

Tensor InScratch(Scratch& scratch, const Tensor& like) {
  return ContiguousLike(like,
                        scratch.Take<char>(like.numel() * like.element_size()));
}

void MakeAddressable(const Context& context, Scratch& scratch,
                     Tensor& matrices) {
  if (IsRowMajor(matrices) || IsColumnMajor(matrices)) return;
  const Tensor copy = InScratch(scratch, matrices);
  CopyTensor(context, matrices, copy);
  matrices = copy;
}

// The transposes of `matrices`, starting at `data`, as the BLAS sees them.
blas::Matrix Describe(const Tensor& matrices, const void* data,
                      int64_t batch_stride) {
  const bool is_transposed = !IsRowMajor(matrices);
  const int64_t inner = is_transposed ? -2 : -1;
  const int64_t outer = is_transposed ? -1 : -2;
  const int64_t leading_stride = matrices.size(outer) > 1
                                     ? matrices.stride(outer)
                                     : Extent(matrices, inner);
  const auto size = static_cast<int64_t>(matrices.element_size());
  const int64_t bits = reinterpret_cast<intptr_t>(data) |
                       leading_stride * size | batch_stride * size |
                       kFullAlignment;
  return {Extent(matrices, inner), Extent(matrices, outer),
          leading_stride,          batch_stride,
          is_transposed,           bits & -bits};
}

// Whether `c` is one row that the BLAS can add as it finishes. Kernels for
// unaligned matrices add a bias only after rounding.
bool HasBias(const MatrixProduct& product) {
  const auto is_aligned = [](const Tensor& matrix) {
    return Describe(matrix, matrix.data(), 0).alignment >= 16;
  };
  return blas::AddsBias() && product.c && product.beta == 1 &&
         product.y.ndim() == 2 && product.n() > 1 &&
         product.c->stride(1) == 1 &&
         (product.m() == 1 || product.c->stride(0) == 0) &&
         reinterpret_cast<uintptr_t>(product.c->data()) % 16 == 0 &&
         is_aligned(product.a) && is_aligned(product.b) &&
         is_aligned(product.y) && product.k() % 8 == 0 &&
         product.n() % 8 == 0 && !SameElements(*product.c, product.y);
}

// Runs `count` products, from the one at `offsets` along the innermost batch.
void RunBatches(const Context& context, const MatrixProduct& product,
                const Offsets<4>& offsets, const int64_t* strides,
                int64_t count, const void* bias) {
  const auto start = [&](const Tensor& matrices, int operand) {
    return matrices.data<char>() +
           offsets[operand] * static_cast<int64_t>(matrices.element_size());
  };
  char* const a = start(product.a, MatrixProduct::kA);
  char* const b = start(product.b, MatrixProduct::kB);
  char* const y = start(product.y, MatrixProduct::kY);
  blas::Run(
      context,
      {Describe(product.b, b, strides[MatrixProduct::kB]),
       Describe(product.a, a, strides[MatrixProduct::kA]),
       Describe(product.y, y, strides[MatrixProduct::kY]), b, a, y, bias, count,
       product.a.dtype(), product.y.dtype(), product.alpha,
       product.c && bias == nullptr ? product.beta : 0, product.allows_tf32});
}

struct ScaleOrClear {
  __device__ float operator()(float x) const {
    return beta == 0 ? 0 : beta * x;
  }

  float beta;
};

// With no depth, only `c` is left.
void MultiplyEmpty(const Context& context, const MatrixProduct& product) {
  VisitType(FloatTypes{}, product.y.dtype(), [&](auto type) {
    Map<decltype(type), decltype(type)>(
        context, ScaleOrClear{product.c ? product.beta : 0}, product.y,
        product.c.value_or(product.y));
  });
}

}  // namespace

void Multiply(const Context& context, MatrixProduct product) {
  if (product.k() == 0) return MultiplyEmpty(context, product);
  if (blas::TryAnotherWay(context, product)) return;
  if (!IsRowMajor(product.y) && IsColumnMajor(product.y)) {
    product = product.Transposed();
  }
  Scratch scratch(context);
  MakeAddressable(context, scratch, product.a);
  MakeAddressable(context, scratch, product.b);
  const Tensor out = product.y;
  if (!IsRowMajor(out)) product.y = InScratch(scratch, out);

  const void* const bias = HasBias(product) ? product.c->data() : nullptr;
  if (product.c && bias == nullptr && !SameElements(*product.c, product.y)) {
    CopyTensor(context, *product.c, product.y);
  }
  const LoopNest<4> batches = product.Batches();
  const int64_t run = batches.sizes[0];
  for (int64_t first = 0, count = 0; first < batches.count; first += count) {
    count = Min(run - first % run, kMostBatches);
    RunBatches(scratch.Remainder(), product, batches.At(first),
               batches.strides[0], count, bias);
  }
  if (product.y.data() != out.data()) CopyTensor(context, product.y, out);
}

}  // namespace infini::ops::cuda
