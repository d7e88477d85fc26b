#ifndef INFINI_OPS_TESTS_BUILDS_CLIENT_NEGATE_H_
#define INFINI_OPS_TESTS_BUILDS_CLIENT_NEGATE_H_

#include "base/negate.h"

namespace infini::ops {

template <>
class Operator<Negate, Device::Type::kCpu, 3> : public Negate {
 public:
  using Negate::Negate;
  void operator()(const Tensor input, float offset, Tensor out) const override {
    for (Tensor::Size i = 0; i < count_; ++i)
      out.data<float>()[i] = offset - input.data<float>()[i];
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_TESTS_BUILDS_CLIENT_NEGATE_H_
