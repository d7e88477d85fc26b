// An adapter as the original's are: a specialization, beside its manifest.

#pragma once

#include "base/softmax.h"

namespace infini::ops {

template <>
class Operator<Softmax, Device::Type::kCpu, 17> : public Softmax {
 public:
  using Softmax::Softmax;

  void operator()(Tensor input, int64_t dim, std::optional<DataType> dtype,
                  Tensor out) const override;
};

}  // namespace infini::ops
