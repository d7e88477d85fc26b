#ifndef INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_BLAS_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_BLAS_H_

// What `Multiply` asks of a platform's BLAS. A build links one definition.

#include "core/context.h"
#include "ops/matmul/product.h"

namespace infini::ops::cuda::blas {

// A batch of column-major matrices as they are stored.
struct Matrix {
  int64_t rows;
  int64_t columns;
  int64_t leading_stride;
  int64_t batch_stride;
  int64_t is_transposed;
  int64_t alignment;  // In bytes.
};

// d = alpha * op(a) * op(b) + beta * d + bias.
struct Product {
  Matrix a;
  Matrix b;
  Matrix d;
  const void* a_data;
  const void* b_data;
  void* d_data;
  const void* bias;  // Null unless `AddsBias()`.
  int64_t batches;
  DataType dtype;
  DataType d_dtype;  // The same, unless `TryAnotherWay` has widened it.
  float alpha;
  float beta;
  bool allows_tf32;
};

bool AddsBias();

// Returns false, having done nothing, where a plain `Run` serves best.
bool TryAnotherWay(const Context& context, const MatrixProduct& product);

void Run(const Context& context, const Product& product);

}  // namespace infini::ops::cuda::blas

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_BLAS_H_
