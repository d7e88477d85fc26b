#ifndef INFINI_OPS_OPS_MATMUL_PRODUCT_H_
#define INFINI_OPS_OPS_MATMUL_PRODUCT_H_

// What `gemm`, `matmul` and `linear` all come down to.

#include <optional>

#include "core/loop_nest.h"
#include "core/views.h"

namespace infini::ops {

struct GemmArgs;
struct LinearArgs;
struct MatmulArgs;

// y = alpha * a * b + beta * c. All four have the same batch dimensions in
// front of their last two.
struct MatrixProduct {
  enum Operand { kA, kB, kC, kY };

  // `a`, `b` and `c` are broadcast to fit `y`. Batches that share one `b`
  // become rows of a taller product where the strides allow.
  MatrixProduct(const Tensor& a, const Tensor& b,
                const std::optional<Tensor>& c, const Tensor& y);

  int64_t m() const { return Extent(y, -2); }
  int64_t n() const { return Extent(y, -1); }
  int64_t k() const { return Extent(a, -1); }

  // The same product, written as y' = alpha * b' * a' + beta * c'.
  MatrixProduct Transposed() const;

  LoopNest<4> Batches() const {
    return {LeadingShape(y, 2),
            {a.strides(), b.strides(), (c ? *c : y).strides(), y.strides()}};
  }

  Tensor a;
  Tensor b;
  std::optional<Tensor> c;
  Tensor y;
  float alpha = 1;
  float beta = 1;
  bool allows_tf32 = false;

 private:
  void StackBatches();
};

MatrixProduct Lower(const GemmArgs& args);
MatrixProduct Lower(const LinearArgs& args);
MatrixProduct Lower(const MatmulArgs& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MATMUL_PRODUCT_H_
