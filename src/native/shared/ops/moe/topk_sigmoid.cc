#include "native/shared/ops/moe/route.h"

namespace infini::ops::shared {

void TopkSigmoid(const Context& context, const TopkSigmoidArgs& args) {
  Route(context, Lower(args));
}

}  // namespace infini::ops::shared
