// Marlin's layout is runs of 1024 codes, each a tile of the weight in the order
// of mma's fragments. An item makes one word. Bound by gathering its codes.

#include "core/views.h"
#include "native/shared/for_each.cuh"
#include "native/shared/ops/quantization/marlin_repack.h"
#include "native/shared/strided.h"

namespace infini::ops::shared {

namespace {

constexpr int kTileCodes = 1024;

struct MakeWord {
  // Which of a word's codes, in a fragment's order, a field holds.
  INFINI_OPS_HOST_DEVICE int CodeIn(int field) const {
    const int half = 16 / codes.bits;
    if (run == 2) return field % half * 2 + field / half;
    return codes.bits == 4 ? field / 2 + field % 2 * 4 : field;
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    const int fields = 32 / codes.bits;
    const int depth = 8 * run;
    const int width = kTileCodes / depth;
    int64_t down = item * fields / kTileCodes;
    const int64_t across = TakeLast(down, outputs / width);
    uint32_t word = 0;
    for (int field = 0; field < fields; ++field) {
      const int place =
          static_cast<int>(item * fields % kTileCodes) + CodeIn(field);
      const int lane = place / 32;
      const int own = place % 32;
      const int64_t k =
          down * depth + (own / run % 2 * 4 + lane % 4) * run + own % run;
      const int64_t n = across * width + own / (2 * run) * 8 + lane / 4;
      const int64_t channel = order ? order(k) : k;
      if (!InRange(channel, channels)) continue;
      const uint32_t code = codes.At(n, channel) + (1 << (codes.bits - 1));
      word |= code << field * codes.bits;
    }
    out[item] = word;
  }

  Fields codes;
  Integers<1> order;
  int64_t channels;
  int64_t outputs;
  int run;  // The activations in one of mma's registers.
  uint32_t* out;
};

}  // namespace

void RepackForMarlin(const Context& context, const Fields& codes,
                     const std::optional<Tensor>& order, bool is_a_8bit,
                     const Tensor& out) {
  ForEachItem(context, Numel(out),
              MakeWord{codes, order, 16 * Extent(out, 0),
                       2 * Extent(out, 1) / codes.bits, is_a_8bit ? 4 : 2,
                       out.data<uint32_t>()},
              32);
}

}  // namespace infini::ops::shared
