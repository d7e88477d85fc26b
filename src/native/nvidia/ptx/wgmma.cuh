// wgmma: matrix products that a warpgroup, four warps, starts together and that
// run on while it does other work (sm_90a). Each warp has 16 of the 64 rows,
// laid out as in mma.cuh.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_WGMMA_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_WGMMA_CUH_

#include <cstdint>
#include <type_traits>

#include "core/element_types.h"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::ptx {

inline constexpr int kWarpgroupSize = 128;

// A matrix in shared memory, as strips of 128-byte rows that TMA has swizzled.
struct SharedMatrix {
  // `strip_bytes` apart, for a product that reads across the strips.
  __device__ explicit SharedMatrix(uint32_t address, uint32_t strip_bytes = 16)
      : low((address & 0x3ffff) >> 4 | strip_bytes >> 4 << 16) {}

  __device__ uint64_t At(uint32_t bytes) const {
    constexpr uint64_t kSwizzleAndEightRows =
        uint64_t{1} << 62 | uint64_t{1024 >> 4} << 32;
    return kSwizzleAndEightRows | (low + (bytes >> 4));
  }

  uint32_t low;
};

__device__ inline void BeginProducts() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ inline void EndProducts() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most `kPending` groups of products still run.
template <int kPending>
__device__ void WaitForProducts() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// Keeps the compiler from moving work on `value` across this point.
__device__ inline void Pin(float& value) {
  asm volatile("" : "+f"(value)::"memory");
}

template <typename Integer,
          typename = std::enable_if_t<std::is_integral_v<Integer>>>
__device__ void Pin(Integer& value) {
  asm volatile("" : "+r"(value)::"memory");
}

template <typename Sum, int kTiles>
__device__ void Pin(Sum (&sums)[kTiles][4]) {
#pragma unroll
  for (int i = 0; i < 4 * kTiles; ++i) Pin(sums[i / 4][i % 4]);
}

// The block's registers are shared out anew among its warpgroups.
template <int kRegisters>
__device__ void ShrinkRegistersTo() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
__device__ void GrowRegistersTo() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

// Stores four 8 x 8 matrices of 16-bit sums. Lane l gives the address of row
// l % 8 of matrix l / 8.
__device__ inline void StoreMatrices(const uint32_t (&x)[4], uint32_t address) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
          address),
      "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]));
}

__device__ inline void StoreTransposedMatrices(const uint32_t (&x)[4],
                                               uint32_t address) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, "
      "%4};" ::"r"(address),
      "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3])
      : "memory");
}

// clang-format off
// A width's sums as operands, with the constraint `c`, and their names.
#define INFINI_OPS_8(c, i) c(sums[i][0]), c(sums[i][1]), c(sums[i][2]), c(sums[i][3])
#define INFINI_OPS_16(c, i) INFINI_OPS_8(c, i), INFINI_OPS_8(c, i + 1)
#define INFINI_OPS_32(c, i) INFINI_OPS_16(c, i), INFINI_OPS_16(c, i + 2)
#define INFINI_OPS_48(c, i) INFINI_OPS_32(c, i), INFINI_OPS_16(c, i + 4)
#define INFINI_OPS_64(c, i) INFINI_OPS_48(c, i), INFINI_OPS_16(c, i + 6)
#define INFINI_OPS_80(c, i) INFINI_OPS_64(c, i), INFINI_OPS_16(c, i + 8)
#define INFINI_OPS_96(c, i) INFINI_OPS_80(c, i), INFINI_OPS_16(c, i + 10)
#define INFINI_OPS_112(c, i) INFINI_OPS_96(c, i), INFINI_OPS_16(c, i + 12)
#define INFINI_OPS_128(c, i) INFINI_OPS_112(c, i), INFINI_OPS_16(c, i + 14)
#define INFINI_OPS_144(c, i) INFINI_OPS_128(c, i), INFINI_OPS_16(c, i + 16)
#define INFINI_OPS_160(c, i) INFINI_OPS_144(c, i), INFINI_OPS_16(c, i + 18)
#define INFINI_OPS_192(c, i) INFINI_OPS_128(c, i), INFINI_OPS_64(c, i + 16)
#define INFINI_OPS_256(c, i) INFINI_OPS_128(c, i), INFINI_OPS_128(c, i + 16)
#define INFINI_OPS_NAMES_16 "%0, %1, %2, %3, %4, %5, %6, %7"
#define INFINI_OPS_NAMES_32 INFINI_OPS_NAMES_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define INFINI_OPS_NAMES_48 INFINI_OPS_NAMES_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define INFINI_OPS_NAMES_64 INFINI_OPS_NAMES_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define INFINI_OPS_NAMES_80 INFINI_OPS_NAMES_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define INFINI_OPS_NAMES_96 INFINI_OPS_NAMES_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define INFINI_OPS_NAMES_112 INFINI_OPS_NAMES_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define INFINI_OPS_NAMES_128 INFINI_OPS_NAMES_112 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define INFINI_OPS_NAMES_144 INFINI_OPS_NAMES_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define INFINI_OPS_NAMES_160 INFINI_OPS_NAMES_144 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define INFINI_OPS_NAMES_192 INFINI_OPS_NAMES_160 \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define INFINI_OPS_NAMES_256 INFINI_OPS_NAMES_192 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

#define INFINI_OPS_WGMMA(types, c, n, flag, operands, ...) \
  asm volatile("{\n.reg .pred adds;\nsetp.ne.u32 adds, " flag ", 0;\n" \
               "wgmma.mma_async.sync.aligned.m64n" #n types \
               " {" INFINI_OPS_NAMES_##n "}, " operands ";\n}" \
               : INFINI_OPS_##n(c, 0) : "r"(uint32_t{adds}), __VA_ARGS__)
#define INFINI_OPS_HALVES(...) \
  if constexpr (std::is_same_v<T, Float16>) INFINI_OPS_WGMMA("k16.f32.f16.f16", "+f", __VA_ARGS__); \
  else INFINI_OPS_WGMMA("k16.f32.bf16.bf16", "+f", __VA_ARGS__)
#define INFINI_OPS_SHARED(n, flag, factors, transposes) \
  if constexpr (kColumns == n && std::is_same_v<T, int8_t>) { \
    INFINI_OPS_WGMMA("k32.s32.s8.s8", "+r", n, flag, factors ", adds", "l"(a), "l"(b)); \
  } else if constexpr (kColumns == n && std::is_same_v<T, Float8E4M3>) { \
    INFINI_OPS_WGMMA("k32.f32.e4m3.e4m3", "+f", n, flag, factors ", adds, 1, 1", "l"(a), "l"(b)); \
  } else if constexpr (kColumns == n) { \
    INFINI_OPS_HALVES(n, flag, factors ", adds, 1, 1, " transposes ", 0", "l"(a), "l"(b), "n"(int{kIsMnMajor})); \
  }
#define INFINI_OPS_REGISTERS(n, flag, operands) \
  if constexpr (kColumns == n) { \
    INFINI_OPS_HALVES(n, flag, operands, "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), \
                      "n"(int{kIsMnMajor})); \
  }

// sums (64 x n) = (sums or 0) + a (64 x 32 bytes) * the transpose of b (n x 32 bytes).
// Sums of e4m3 keep only about 14 bits, so long ones must be promoted: added up outside, in parts.
// If `kIsMnMajor`, which needs 16 bits, a lies transposed.
template <typename T, int kColumns, bool kIsMnMajor = false>
__device__ void StartProduct(SumOf<T> (*sums)[4], uint64_t a, uint64_t b, bool adds) {
  static_assert(kIsOneOf<T, TypeList<Float16, BFloat16, Float8E4M3, int8_t>> && (!kIsMnMajor || sizeof(T) == 2));
  static_assert(kColumns == 192 || kColumns == 256 || (kColumns % 16 == 0 && kColumns <= 160));
  INFINI_OPS_SHARED(16, "%8", "%9, %10", "%11")
  INFINI_OPS_SHARED(32, "%16", "%17, %18", "%19")
  INFINI_OPS_SHARED(48, "%24", "%25, %26", "%27")
  INFINI_OPS_SHARED(64, "%32", "%33, %34", "%35")
  INFINI_OPS_SHARED(80, "%40", "%41, %42", "%43")
  INFINI_OPS_SHARED(96, "%48", "%49, %50", "%51")
  INFINI_OPS_SHARED(112, "%56", "%57, %58", "%59")
  INFINI_OPS_SHARED(128, "%64", "%65, %66", "%67")
  INFINI_OPS_SHARED(144, "%72", "%73, %74", "%75")
  INFINI_OPS_SHARED(160, "%80", "%81, %82", "%83")
  INFINI_OPS_SHARED(192, "%96", "%97, %98", "%99")
  INFINI_OPS_SHARED(256, "%128", "%129, %130", "%131")
}

// The same with a in registers. If `kIsMnMajor`, b is not transposed, as attention's values are not.
template <typename T, int kColumns, bool kIsMnMajor = false>
__device__ void StartProduct(float (*sums)[4], const uint32_t (&a)[4], uint64_t b, bool adds) {
  static_assert(kIsOneOf<T, HalfTypes>);
  static_assert(kColumns == 16 || kColumns == 80 || kColumns == 256 || (kColumns % 32 == 0 && kColumns <= 192));
  INFINI_OPS_REGISTERS(16, "%8", "{%9, %10, %11, %12}, %13, adds, 1, 1, %14")
  INFINI_OPS_REGISTERS(32, "%16", "{%17, %18, %19, %20}, %21, adds, 1, 1, %22")
  INFINI_OPS_REGISTERS(64, "%32", "{%33, %34, %35, %36}, %37, adds, 1, 1, %38")
  INFINI_OPS_REGISTERS(80, "%40", "{%41, %42, %43, %44}, %45, adds, 1, 1, %46")
  INFINI_OPS_REGISTERS(96, "%48", "{%49, %50, %51, %52}, %53, adds, 1, 1, %54")
  INFINI_OPS_REGISTERS(128, "%64", "{%65, %66, %67, %68}, %69, adds, 1, 1, %70")
  INFINI_OPS_REGISTERS(160, "%80", "{%81, %82, %83, %84}, %85, adds, 1, 1, %86")
  INFINI_OPS_REGISTERS(192, "%96", "{%97, %98, %99, %100}, %101, adds, 1, 1, %102")
  INFINI_OPS_REGISTERS(256, "%128", "{%129, %130, %131, %132}, %133, adds, 1, 1, %134")
}
// clang-format on

#undef INFINI_OPS_REGISTERS
#undef INFINI_OPS_SHARED
#undef INFINI_OPS_HALVES
#undef INFINI_OPS_WGMMA
#undef INFINI_OPS_NAMES_256
#undef INFINI_OPS_NAMES_192
#undef INFINI_OPS_NAMES_160
#undef INFINI_OPS_NAMES_144
#undef INFINI_OPS_NAMES_128
#undef INFINI_OPS_NAMES_112
#undef INFINI_OPS_NAMES_96
#undef INFINI_OPS_NAMES_80
#undef INFINI_OPS_NAMES_64
#undef INFINI_OPS_NAMES_48
#undef INFINI_OPS_NAMES_32
#undef INFINI_OPS_NAMES_16
#undef INFINI_OPS_256
#undef INFINI_OPS_192
#undef INFINI_OPS_160
#undef INFINI_OPS_144
#undef INFINI_OPS_128
#undef INFINI_OPS_112
#undef INFINI_OPS_96
#undef INFINI_OPS_80
#undef INFINI_OPS_64
#undef INFINI_OPS_48
#undef INFINI_OPS_32
#undef INFINI_OPS_16
#undef INFINI_OPS_8

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_WGMMA_CUH_
