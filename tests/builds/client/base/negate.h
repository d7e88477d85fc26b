// A new operator, written as the original's manual has it.

#ifndef INFINI_OPS_TESTS_BUILDS_CLIENT_BASE_NEGATE_H_
#define INFINI_OPS_TESTS_BUILDS_CLIENT_BASE_NEGATE_H_

#include "operator.h"

namespace infini::ops {

class Negate : public Operator<Negate> {
 public:
  Negate(const Tensor input, float /*offset*/, Tensor /*out*/)
      : count_(input.numel()) {}
  Negate(const Tensor input, Tensor out) : Negate(input, 0, out) {}

  virtual void operator()(const Tensor input, float offset,
                          Tensor out) const = 0;
  virtual void operator()(const Tensor input, Tensor out) const {
    (*this)(input, 0, out);
  }

 protected:
  Tensor::Size count_;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_TESTS_BUILDS_CLIENT_BASE_NEGATE_H_
