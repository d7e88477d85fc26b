#ifndef INFINI_OPS_OPS_SAMPLING_PHILOX_H_
#define INFINI_OPS_OPS_SAMPLING_PHILOX_H_

#include <cstdint>

#include "core/host_device.h"

namespace infini::ops {

// The first 64 bits of Philox4x32-10 (Salmon et al., 2011): any draw of any
// stream, with no state.
INFINI_OPS_HOST_DEVICE uint64_t Philox(uint64_t seed, uint64_t draw,
                                       uint32_t third_word) {
  uint32_t key[2] = {static_cast<uint32_t>(seed),
                     static_cast<uint32_t>(seed >> 32)};
  uint32_t x[4] = {static_cast<uint32_t>(draw),
                   static_cast<uint32_t>(draw >> 32), third_word, 0};
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53U} * x[0];
    const uint64_t second = uint64_t{0xCD9E8D57U} * x[2];
    x[0] = static_cast<uint32_t>(second >> 32) ^ x[1] ^ key[0];
    x[1] = static_cast<uint32_t>(second);
    x[2] = static_cast<uint32_t>(first >> 32) ^ x[3] ^ key[1];
    x[3] = static_cast<uint32_t>(first);
    key[0] += 0x9E3779B9U;
    key[1] += 0xBB67AE85U;
  }
  return uint64_t{x[1]} << 32 | x[0];
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_PHILOX_H_
