#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MOE_ROUTE_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_MOE_ROUTE_H_

#include "core/context.h"
#include "ops/moe/routing.h"

namespace infini::ops::shared {

void Route(const Context& context, const Routing& routing);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_ROUTE_H_
