#include "native/cpu/quota.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>

#include "core/host_device.h"

namespace infini::ops::cpu {
namespace {

constexpr int64_t kUnlimited = INT_MAX;

// Without a limit, cgroup v1's quota is -1 and v2's is "max".
int64_t CoresOf(const std::string& folder, bool is_v2) {
  int64_t quota = 0;
  int64_t period = 0;
  if (is_v2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? CeilDiv(quota, period) : kUnlimited;
}

}  // namespace

std::optional<int> CoreQuota(const std::string& root) {
  int64_t cores = kUnlimited;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') &&
         std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    const bool is_v2 = controllers.empty();
    if (!is_v2 && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const std::string mount = root + "/sys/fs/cgroup" + (is_v2 ? "" : "/cpu");
    // Its ancestors limit a group too, and a container may have its own group
    // mounted as the root.
    group += '/';
    for (size_t end = group.find('/'); end != std::string::npos;
         end = group.find('/', end + 1)) {
      cores = std::min(cores, CoresOf(mount + group.substr(0, end), is_v2));
    }
  }
  return cores < kUnlimited ? std::optional<int>(cores) : std::nullopt;
}

}  // namespace infini::ops::cpu
