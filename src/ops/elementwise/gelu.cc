#include "infini/ops/operators/gelu.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const GeluArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  Require(args.approximate == "none" || args.approximate == "tanh",
          R"(`approximate` must be "none" or "tanh", got ")", args.approximate,
          "\"");
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
