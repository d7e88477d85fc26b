#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_OCCUPANCY_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_OCCUPANCY_H_

#include <algorithm>

namespace infini::ops::nvidia {

// Of so many `blocks` that each take an SM, however few SMs MPS or MIG leaves.
// A cluster lies within one of up to 8 GPCs, whose SMs come in pairs, so each
// GPC may have some left over.
constexpr int ClustersAtOnce(int multiprocessors, int blocks) {
  return std::max(multiprocessors - 8 * std::max(blocks - 2, 0), 0) / blocks;
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_OCCUPANCY_H_
