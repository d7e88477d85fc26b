#ifndef INFINI_OPS_NATIVE_CPU_QUOTA_H_
#define INFINI_OPS_NATIVE_CPU_QUOTA_H_

#include <optional>
#include <string>

namespace infini::ops::cpu {

// The cores' worth of time, rounded up, that this process's cgroups allow it.
// `root` is the folder that holds `proc` and `sys`.
std::optional<int> CoreQuota(const std::string& root = "");

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_QUOTA_H_
