#ifndef INFINI_OPS_OPS_ELEMENTWISE_GELU_RULES_H_
#define INFINI_OPS_OPS_ELEMENTWISE_GELU_RULES_H_

#include <string_view>

#include "ops/checks.h"

namespace infini::ops::rules {

inline void CheckApproximation(std::string_view approximate) {
  Require(approximate == "none" || approximate == "tanh",
          R"(`approximate` must be "none" or "tanh", got ")", approximate,
          "\"");
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_ELEMENTWISE_GELU_RULES_H_
