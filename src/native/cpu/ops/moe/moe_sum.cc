// Threads share the tokens, and read all of a token's rows side by side. Bound
// by memory.

#include "ops/moe/moe_sum.h"
#include "core/context.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/writer.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void MoeSum(const Context& /*context*/, const MoeSumArgs& args) {
  const Tensor& input = args.input;
  const TakenEntries taken(args);
  const int64_t entries = Extent(input, 1);
  const int64_t width = Extent(input, 2);
  const Writer writer(args.output);
  VisitType(FloatTypes{}, input.dtype(), [&](auto type) {
    using T = decltype(type);
    ParallelForEach(
        Extent(input, 0), (entries + 1) * width, [&](int64_t token) {
          auto* const rows = ThreadScratch<Run<T>>(entries);
          int64_t count = 0;
          for (int64_t entry = 0; entry < entries; ++entry) {
            if (taken.Has(token, entry))
              rows[count++] = RowAt<T>(
                  input, token * input.stride(0) + entry * input.stride(1));
          }
          const Run<T> out =
              RowAt<T>(args.output, token * args.output.stride(0));
          writer.Write(out, width, AreDense(out, RowAt<T>(input, 0)),
                       [=](auto chunk) {
                         Vec sum = {};
                         for (int64_t i = 0; i < count; ++i)
                           sum += Load(rows[i], chunk);
                         return sum;
                       });
        });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
