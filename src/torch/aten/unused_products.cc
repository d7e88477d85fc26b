#include "torch/aten/unused_products.h"

namespace infini::ops::aten {
namespace {

// Kernels round `alpha` to float, unless they compute in double.
bool IgnoresProduct(const NamedStack& call, const at::Tensor& factor) {
  const double alpha = call["alpha"].toScalar().toDouble();
  return factor.is_cpu() &&
         (factor.scalar_type() == at::kDouble ? alpha == 0
                                              : static_cast<float>(alpha) == 0);
}

}  // namespace

void DropUnusedProducts(const NamedStack& call) {
  const at::Tensor& left = call.tensor("batch1");
  const at::Tensor& right = call.tensor("batch2");
  if (!IgnoresProduct(call, left) || left.dim() != 3 || right.dim() != 3 ||
      left.size(2) != right.size(1)) {
    return;
  }
  call["batch1"] = left.narrow(2, 0, 0);
  call["batch2"] = right.narrow(1, 0, 0);
}

void DropUnusedVectorProduct(const NamedStack& call) {
  const at::Tensor& matrix = call.tensor("mat");
  const at::Tensor& vector = call.tensor("vec");
  if (!IgnoresProduct(call, matrix) || matrix.dim() != 2 || vector.dim() != 1 ||
      matrix.size(1) != vector.size(0)) {
    return;
  }
  // Beside an empty product, ATen does not broadcast.
  call["self"] = call.tensor("self").expand({matrix.size(0)});
  call["mat"] = matrix.narrow(1, 0, 0);
  call["vec"] = vector.narrow(0, 0, 0);
}

}  // namespace infini::ops::aten
