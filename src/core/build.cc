// What this build was configured with.

#include "infini/ops/runtime.h"

namespace infini::ops {

std::string_view Version() { return INFINI_OPS_VERSION; }

std::vector<Device::Type> BuiltPlatforms() {
  return {
#ifdef INFINI_OPS_WITH_CPU
      Device::Type::kCpu,
#endif
#ifdef INFINI_OPS_ACCELERATOR
      Device::Type::INFINI_OPS_ACCELERATOR,
#endif
  };
}

}  // namespace infini::ops
