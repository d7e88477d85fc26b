#include "native/shared/ops/moe/route.h"

namespace infini::ops::shared {

void TopkSoftmax(const Context& context, const TopkSoftmaxArgs& args) {
  Route(context, Lower(args));
}

}  // namespace infini::ops::shared
