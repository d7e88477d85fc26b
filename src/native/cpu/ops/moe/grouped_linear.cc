// Sorts the routes by expert, multiplies, and puts the results back in order.

#include "infini/ops/operators/grouped_linear.h"

#include "native/cpu/ops/moe/grouped_product.h"
#include "native/cpu/runs.h"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

void Scatter(const Tensor& results, const SortedRoutes& routes,
             const Tensor& out) {
  const int64_t width = Extent(out, 2);
  VisitType(FloatTypes{}, out.dtype(), [&](auto type) {
    using T = decltype(type);
    T zero{};
    ParallelForEach(Numel(out) / width, width, [&](int64_t route) {
      const int row = routes.row_of[route];
      const int64_t choice = shared::TakeLast(route, Extent(out, 1));
      CopyRun(row < 0 ? Run<T>{&zero, 0} : RowAt<T>(results, row * width),
              RowAt<T>(out, route * out.stride(0) + choice * out.stride(1)),
              width);
    });
  });
}

void RunPass(const Context& context, const GroupedProduct& product) {
  const SortedRoutes routes(product.routes);
  shared::Temporaries temporaries(context);
  const DataType dtype = product.input.dtype();
  const Tensor input =
      temporaries.Take({routes.rows(), product.weights.inputs()}, dtype);
  const Tensor results =
      temporaries.Take({routes.rows(), product.weights.outputs()}, dtype);
  Gather(product.input, product.scales, routes, input);
  MultiplyGroups(context, input, product.weights, routes, product.int8_input,
                 results);
  Scatter(results, routes, product.out);
}

void RunProduct(const Context& context, const GroupedProduct& product) {
  RequireKnownExperts(product.routes);
  const int64_t route_bytes =
      (product.weights.inputs() + product.weights.outputs()) *
      static_cast<int64_t>(product.input.element_size());
  RunInPasses(context, product, route_bytes, RunPass);
}

}  // namespace

void GroupedLinear(const Context& context, const GroupedLinearArgs& args) {
  RunProduct(context, Lower(args));
}

void GroupedLinear(const Context& context, const GroupedLinearArgs2& args) {
  RunProduct(context, Lower(args));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
