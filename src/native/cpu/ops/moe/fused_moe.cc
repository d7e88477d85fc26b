// The routes are sorted by expert once, and stay so through both products and
// the gate. Then threads share the tokens, and add up each one's rows in the
// order of its choices. Bound by the products.

#include "infini/ops/operators/fused_moe.h"

#include "native/cpu/ops/elementwise/activate.h"
#include "native/cpu/ops/moe/grouped_product.h"
#include "native/cpu/scratch.h"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void AddUp(const ExpertLayer& layer, const SortedRoutes& routes,
           const Tensor& results) {
  struct Term {
    Run<T> row;
    float weight;
  };
  const int64_t choices = layer.routes.choices();
  const int64_t width = Extent(layer.out, 1);
  const shared::Floats<2> weight_at(layer.route_weights);
  const Tensor& addend = layer.residual ? *layer.residual : layer.out;
  const bool adds = layer.residual.has_value();
  ParallelForEach(
      layer.routes.tokens(), (choices + 1) * width, [&](int64_t token) {
        Term* const terms = ThreadScratch<Term>(choices + 1);
        int64_t count = 0;
        for (int64_t choice = 0; choice < choices; ++choice) {
          if (const int row = routes.row_of[token * choices + choice];
              row >= 0) {
            terms[count++] = {
                RowAt<T>(results, row * width),
                layer.weighs_input ? 1 : weight_at(token, choice)};
          }
        }
        const Run<T> residual = RowAt<T>(addend, token * addend.stride(0));
        const Run<T> out = RowAt<T>(layer.out, token * layer.out.stride(0));
        ForEachChunk(width, AreDense(residual, out), [=](auto chunk) {
          Vec sum = {};
          for (int64_t i = 0; i < count; ++i)
            sum =
                MulAdd(Load(terms[i].row, chunk), Splat(terms[i].weight), sum);
          Store(adds ? sum + Load(residual, chunk) : sum, out, chunk);
        });
      });
}

void RunPass(const Context& context, const ExpertLayer& layer) {
  const SortedRoutes routes(layer.routes);
  shared::Temporaries temporaries(context);
  const auto take = [&](int64_t width) {
    return temporaries.Take({routes.rows(), width}, layer.input.dtype());
  };
  const Tensor hidden = take(layer.gate_up.inputs());
  const Tensor product = take(layer.gate_up.outputs());
  const Tensor gated = take(layer.down.inputs());

  Gather(ForEachChoice(layer.input, layer.routes), layer.input_weights(),
         routes, hidden);
  MultiplyGroups(context, hidden, layer.gate_up, routes, layer.int8_input,
                 product);
  VisitType(FloatTypes{}, hidden.dtype(), [&](auto type) {
    using T = decltype(type);
    if (gated.numel() > 0) {
      MapVectors<T, T, T>(
          [any = layer.gate](Vec gate, Vec up) { return Apply(any, gate, up); },
          gated, layer.SideOf(product, 0), layer.SideOf(product, 1));
    }
    MultiplyGroups(context, gated, layer.down, routes, layer.int8_input,
                   hidden);
    AddUp<T>(layer, routes, hidden);
  });
}

void RunLayer(const Context& context, const ExpertLayer& layer) {
  RequireKnownExperts(layer.routes);
  RunInPasses(context, layer, layer.route_bytes(), RunPass);
}

}  // namespace

void FusedMoe(const Context& context, const FusedMoeArgs& args) {
  RunLayer(context, Lower(args));
}

void FusedMoe(const Context& context, const FusedMoeArgs2& args) {
  RunLayer(context, Lower(args));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
