#ifndef INFINI_OPS_NATIVE_SHARED_TEMPORARIES_H_
#define INFINI_OPS_NATIVE_SHARED_TEMPORARIES_H_

#include <memory>

#include "core/context.h"
#include "infini/ops/tensor.h"

namespace infini::ops::shared {

// Up to 8 tensors that pass between the steps of a call, on any device.
class Temporaries {
 public:
  explicit Temporaries(const Context& context);
  ~Temporaries();

  // Contiguous, and not initialized.
  Tensor Take(const Tensor::Shape& shape, DataType dtype);

  // For the steps: it has what is left of the workspace.
  Context context() const;

 private:
  struct Memory;

  const Context& context_;
  std::unique_ptr<Memory> memory_;
};

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_TEMPORARIES_H_
