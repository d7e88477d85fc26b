#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MATRIX_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MATRIX_H_

#include "native/cpu/simd/tiles.h"
#include "ops/matmul/product.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <typename T>
struct Matrix {
  Matrix(const Tensor& tensor, int64_t offset)
      : data(tensor.data<T>() + offset),
        row_stride(tensor.stride(-2)),
        column_stride(tensor.size(-1) > 1 ? tensor.stride(-1) : 1) {}

  Matrix(T* data, int64_t row_stride, int64_t column_stride)
      : data(data), row_stride(row_stride), column_stride(column_stride) {}

  // The part whose first element is (row, column).
  Matrix From(int64_t row, int64_t column) const {
    Matrix part = *this;
    part.data += row * row_stride + column * column_stride;
    return part;
  }

  Matrix Transposed() const { return {data, column_stride, row_stride}; }

  Run<T> Row(int64_t row) const { return {From(row, 0).data, column_stride}; }

  T* data;
  int64_t row_stride;
  int64_t column_stride;
};

// One product of a batch, but for its right factor, which has a format.
template <typename T>
struct Operands {
  Operands(const MatrixProduct& product, const Offsets<4>& offsets)
      : a(product.a, offsets[MatrixProduct::kA]),
        c(product.c ? *product.c : product.y, offsets[MatrixProduct::kC]),
        y(product.y, offsets[MatrixProduct::kY]),
        has_c(product.c.has_value()),
        alpha(product.alpha),
        beta(product.beta) {}

  // Finishes `length` outputs of a row. `sums` is padded to whole vectors.
  void Finish(int64_t row, int64_t column, const float* sums,
              int64_t length) const {
    const Run<T> addend = c.From(row, column).Row(0);
    const Run<T> out = y.From(row, column).Row(0);
    ForEachChunk(length, AreDense(addend, out), [&](auto chunk) {
      const Vec x = Load(sums + chunk.first) * alpha;
      Store(has_c ? MulAdd(Load(addend, chunk), Splat(beta), x) : x, out,
            chunk);
    });
  }

  Matrix<T> a;
  Matrix<T> c;
  Matrix<T> y;
  bool has_c;
  float alpha;
  float beta;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MATRIX_H_
