#ifndef INFINI_OPS_NATIVE_CPU_ISA_H_
#define INFINI_OPS_NATIVE_CPU_ISA_H_

// Picking, at run time, among the copies of a kernel for each instruction set.

#include <algorithm>
#include <string>

#include "core/context.h"

namespace infini::ops::cpu {

// Baseline is SSE2 on x86-64, and NEON on aarch64.
enum class Isa { kBaseline, kAvx2, kAvx512 };

// The widest that this CPU has and `INFINI_OPS_MAX_CPU_ISA` allows.
Isa ActiveIsa();

// Whether AVX-512 here has dot products of bfloat16 pairs.
bool HasPairProducts();

// Whether AVX-512 or NEON here has dot products of four bytes.
bool HasQuadProducts();

// Whether a core reads memory fastest as one or two streams, with prefetches
// far ahead. Zen 5 does, by about a tenth, and Zen 3 does not.
bool PrefersFewStreams();

// For example "avx2, 8 threads".
std::string Describe();

template <typename Args, void (*... kKernels)(const Context&, const Args&)>
void ForIsa(const Context& context, const Args& args) {
  constexpr void (*kByIsa[])(const Context&, const Args&) = {kKernels...};
  kByIsa[std::min(static_cast<size_t>(ActiveIsa()), sizeof...(kKernels) - 1)](
      context, args);
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_ISA_H_
