#include "bindings/descriptions.h"

namespace infini::ops::python {

namespace {

namespace nb = nanobind;

// In the order of `Kind`.
constexpr const char* kTypeNames[] = {
    "Tensor",     "bool",      "int",        "int",         "float",
    "ScalarType", "str",       "int[]",      "int[][]",     "float[]",
    "Tensor[]",   "Tensor?[]", "Tensor|int", "Tensor|float"};

nb::object DefaultOf(const Parameter& parameter) {
  if (!parameter.Is(kHasDefault)) return nb::none();
  if (parameter.kind == Kind::kFloat)
    return nb::float_(parameter.default_value);
  if (parameter.kind == Kind::kBool)
    return nb::bool_(parameter.default_value != 0);
  return nb::int_(static_cast<int64_t>(parameter.default_value));
}

}  // namespace

nb::list DescribeOverloads(const Binding& binding) {
  nb::list overloads;
  for (const Overload& overload : binding.overloads) {
    nb::list parameters;
    for (const Parameter& each : overload.parameters) {
      const int condition = each.written_only_with;
      parameters.append(nb::make_tuple(
          each.name, kTypeNames[static_cast<int>(each.kind)],
          each.Is(kOptional), each.Is(kWritten), each.Is(kOutput),
          condition < 0 ? nb::none()
                        : nb::cast(overload.parameters[condition].name),
          DefaultOf(each)));
    }
    overloads.append(parameters);
  }
  return overloads;
}

}  // namespace infini::ops::python
