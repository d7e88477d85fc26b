// Threads share the elements. Bound by memory.

#include "infini/ops/operators/copy.h"
#include "core/context.h"
#include "core/element_types.h"
#include "native/cpu/runs.h"

namespace infini::ops::cpu {

void Copy(const Context& /*context*/, const CopyArgs& args) {
  VisitBits(args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    ForEachRunOf<T, T>([](int64_t length, Run<T> to,
                          Run<T> from) { CopyRun(from, to, length); },
                       args.out, args.src);
  });
}

}  // namespace infini::ops::cpu
