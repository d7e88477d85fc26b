#include "native/cpu/isa.h"

#include <sys/auxv.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <string_view>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "core/fail.h"
#include "native/cpu/parallel.h"

namespace infini::ops::cpu {
namespace {

constexpr std::string_view kNames[] = {"baseline", "avx2", "avx512"};

Isa WidestIsa() {
#ifdef __x86_64__
  // Every CPU with AVX2 and FMA also has F16C.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return Isa::kBaseline;
  }
  const bool has_avx512 =
      __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? Isa::kAvx512 : Isa::kAvx2;
#else
  return Isa::kBaseline;
#endif
}

Isa AllowedIsa() {
  const char* name = std::getenv("INFINI_OPS_MAX_CPU_ISA");
  if (name == nullptr || *name == '\0') return Isa::kAvx512;
  const auto* found = std::find(std::begin(kNames), std::end(kNames), name);
  Require(found != std::end(kNames),
          "INFINI_OPS_MAX_CPU_ISA must be baseline, avx2 or avx512, got \"",
          name, "\"");
  return static_cast<Isa>(found - std::begin(kNames));
}

}  // namespace

Isa ActiveIsa() {
  static const Isa kActive = std::min(WidestIsa(), AllowedIsa());
  return kActive;
}

bool HasPairProducts() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

bool HasQuadProducts() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512vnni");
#elif defined(__aarch64__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

bool PrefersFewStreams() {
#ifdef __x86_64__
  static const bool kIsZen5 = [] {
    unsigned signature = 0;
    unsigned unused = 0;
    __get_cpuid(1, &signature, &unused, &unused, &unused);
    const unsigned family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    return __builtin_cpu_is("amd") && family == 0x1a;
  }();
  return kIsZen5;
#else
  return false;
#endif
}

std::string Describe() {
  const int threads = ThreadCount();
  return Format(kNames[static_cast<int>(ActiveIsa())], ", ", threads,
                threads == 1 ? " thread" : " threads");
}

}  // namespace infini::ops::cpu
