#ifndef INFINI_OPS_PROVIDERS_H_
#define INFINI_OPS_PROVIDERS_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "infini/ops/device.h"
#include "infini/ops/export.h"

namespace infini::ops {

// A slot that an installed package serves, and the version that the build
// found.
struct ProviderInfo {
  std::string_view operator_name;
  Device::Type platform;
  std::size_t slot;
  std::string_view package;
  std::string_view version;
};

INFINI_OPS_API std::vector<ProviderInfo> LinkedProviders();

}  // namespace infini::ops

#endif  // INFINI_OPS_PROVIDERS_H_
