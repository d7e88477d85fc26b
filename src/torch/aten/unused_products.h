// Given an `alpha` of 0, oneDNN's product returns at once, and writes nothing.
// An empty sum means the same.

#ifndef INFINI_OPS_TORCH_ATEN_UNUSED_PRODUCTS_H_
#define INFINI_OPS_TORCH_ATEN_UNUSED_PRODUCTS_H_

#include "torch/aten/named_stack.h"

namespace infini::ops::aten {

void DropUnusedProducts(const NamedStack& call);
void DropUnusedVectorProduct(const NamedStack& call);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_UNUSED_PRODUCTS_H_
