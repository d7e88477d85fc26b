#include "ops/matmul/product.h"

namespace infini::ops {
namespace {

Tensor ExpandBatches(const Tensor& matrices, const Tensor& y) {
  Tensor::Shape shape = LeadingShape(y, 2);
  shape.push_back(matrices.size(-2));
  shape.push_back(matrices.size(-1));
  return Expand(matrices, shape);
}

// Whether the last batch dimension continues the rows.
bool Stacks(const Tensor& matrices) {
  return matrices.size(-3) == 1 || matrices.size(-2) == 1 ||
         matrices.stride(-3) == matrices.stride(-2) * Extent(matrices, -2);
}

Tensor Stacked(const Tensor& matrices) {
  if (matrices.size(-2) == 1) return Select(matrices, -2, 0);
  return Narrow(Select(matrices, -3, 0), -2, 0,
                Extent(matrices, -3) * Extent(matrices, -2));
}

}  // namespace

MatrixProduct::MatrixProduct(const Tensor& a, const Tensor& b,
                             const std::optional<Tensor>& c, const Tensor& y)
    : a(ExpandBatches(a, y)), b(ExpandBatches(b, y)), y(y) {
  if (c) this->c = Expand(*c, y.shape());
  StackBatches();
}

MatrixProduct MatrixProduct::Transposed() const {
  MatrixProduct transposed = *this;
  transposed.a = SwapDims(b, -1, -2);
  transposed.b = SwapDims(a, -1, -2);
  if (c) transposed.c = SwapDims(*c, -1, -2);
  transposed.y = SwapDims(y, -1, -2);
  return transposed;
}

void MatrixProduct::StackBatches() {
  while (y.ndim() > 2 && (b.stride(-3) == 0 || b.size(-3) == 1) && Stacks(a) &&
         Stacks(y) && (!c || Stacks(*c))) {
    a = Stacked(a);
    b = Select(b, -3, 0);
    if (c) c = Stacked(*c);
    y = Stacked(y);
  }
}

}  // namespace infini::ops
