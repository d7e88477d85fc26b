#include "bindings/descriptions.h"

#include <nanobind/stl/string_view.h>

namespace infini::ops::python {

namespace nb = nanobind;

nb::list DescribeOverloads(const Binding& binding) {
  nb::list overloads;
  for (const Overload& overload : binding.overloads) {
    nb::list parameters;
    for (const Parameter& each : overload.parameters) {
      const int condition = each.written_only_with;
      parameters.append(nb::make_tuple(
          each.name, each.type, each.Is(kOptional), each.Is(kWritten),
          each.Is(kOutput), each.output_rule,
          condition < 0 ? nb::none()
                        : nb::cast(overload.parameters[condition].name),
          each.default_value));
    }
    overloads.append(parameters);
  }
  return overloads;
}

}  // namespace infini::ops::python
