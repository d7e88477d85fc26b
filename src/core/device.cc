#include "infini/ops/device.h"

#include <iterator>

#include "core/fail.h"

namespace infini::ops {
namespace {

constexpr std::string_view kPlatformNames[] = {
    "cpu",   "nvidia",   "cambricon", "ascend", "metax",
    "moore", "iluvatar", "hygon",     "thead",  "mars"};

static_assert(std::size(kPlatformNames) ==
              static_cast<std::size_t>(Device::Type::kCount));

// Several vendors' torches call their device "cuda".
constexpr Device::Type PlatformNamedCuda() {
#if defined(INFINI_OPS_WITH_METAX) || defined(INFINI_OPS_WITH_ILUVATAR) || \
    defined(INFINI_OPS_WITH_HYGON)
  return Device::Type::INFINI_OPS_ACCELERATOR;
#else
  return Device::Type::kNvidia;
#endif
}

}  // namespace

Device::Type Device::TypeFromString(std::string_view name) {
  for (std::size_t i = 0; i < std::size(kPlatformNames); ++i) {
    if (kPlatformNames[i] == name) return static_cast<Type>(i);
  }
  if (name == "cuda") return PlatformNamedCuda();
  if (name == "mlu") return Type::kCambricon;
  if (name == "npu") return Type::kAscend;
  if (name == "musa") return Type::kMoore;
  FailValue("unknown device type \"", name, "\"");
}

std::string_view Device::StringFromType(Type type) {
  const auto index = static_cast<std::size_t>(type);
  Require(index < std::size(kPlatformNames), "unknown device type ",
          static_cast<int>(type));
  return kPlatformNames[index];
}

std::string Device::ToString() const {
  return Format(StringFromType(type_), ":", index_);
}

}  // namespace infini::ops
