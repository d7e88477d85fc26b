// The epilogue of an expert's product on the grouped Hopper skeleton.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_EPILOGUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_EPILOGUE_CUH_

#include "native/nvidia/ops/moe/terms.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename T>
class ExpertEpilogue : public ExpertTerms<T> {
 public:
  using ExpertTerms<T>::ExpertTerms, ExpertTerms<T>::sides;

  __device__ bool gated() const { return sides() != Sides::kNone; }

  __device__ int FirstRowOf(int output) const {
    return sides() == Sides::kInterleaved ? 2 * output : output;
  }

  // Of one of a tile's rows. Their later half may be the earlier half's
  // partners.
  __device__ int WeightRowOf(int first_output, int row, int tile_rows) const {
    const bool is_partner = sides() == Sides::kHalves && row >= tile_rows / 2;
    return Min(FirstRowOf(first_output) + row +
                   (is_partner ? this->outputs() - tile_rows / 2 : 0),
               this->rows() - 1);
  }

  // The runs from a tile's `output` on, of several routes. `run_at(i, row)`
  // loads the `i`th one's from one of the tile's rows.
  template <int kCount, typename RunAt>
  __device__ void Gate(uint4 (&runs)[kCount], int output, int tile_rows,
                       RunAt run_at) const {
    const bool is_interleaved = sides() == Sides::kInterleaved;
    uint4 partners[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      runs[i] = run_at(i, FirstRowOf(output));
      partners[i] = run_at(
          i, FirstRowOf(output) + (is_interleaved ? kRun : tile_rows / 2));
      if (is_interleaved) Separate(runs[i], partners[i]);
    }
    const auto apply = [&](const auto& gate) {
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        runs[i] = Apply(gate, runs[i], partners[i]);
    };
    // One choice serves all the elements.
    using Kind = activation::AnyGate::Kind;
    const activation::AnyGate& gate = this->gate();
    if (gate.kind == Kind::kSilu) return apply(activation::Gate());
    if (gate.kind == Kind::kClamped)
      return apply(activation::ClampedGate{gate.alpha, gate.limit});
    gate.kind == Kind::kGelu
        ? apply(activation::GatedBy<activation::Gelu>())
        : apply(activation::GatedBy<activation::TanhGelu>());
  }

  __device__ void Store(int route, int split, int output, uint4 run) const {
    *reinterpret_cast<uint4*>(this->OutOf(route, split) + output) = run;
  }

 private:
  static constexpr int kRun = sizeof(uint4) / sizeof(T);

  // From elements that alternate.
  static __device__ void Separate(uint4& first, uint4& second) {
    const auto every_other = [a = first, b = second](uint32_t bytes) {
      return uint4{__byte_perm(a.x, a.y, bytes), __byte_perm(a.z, a.w, bytes),
                   __byte_perm(b.x, b.y, bytes), __byte_perm(b.z, b.w, bytes)};
    };
    first = every_other(0x5410);
    second = every_other(0x7632);
  }

  template <typename Function>
  static __device__ uint4 Apply(const Function& gate, uint4 gate_bits,
                                uint4 partner_bits) {
    const auto gates = BitCast<cuda::Pack<T, kRun>>(gate_bits);
    const auto partners = BitCast<cuda::Pack<T, kRun>>(partner_bits);
    const auto pair = [&](int i) {
      return ptx::NarrowPair<T>(gate(gates[i], partners[i]),
                                gate(gates[i + 1], partners[i + 1]));
    };
    return {pair(0), pair(2), pair(4), pair(6)};
  }
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_EPILOGUE_CUH_
