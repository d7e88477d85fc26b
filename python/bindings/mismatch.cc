#include "bindings/mismatch.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "bindings/arguments.h"

namespace infini::ops::python {
namespace {

constexpr size_t kMostCauses = 3;

std::string Quoted(std::string_view name) {
  return "`" + std::string(name) + "`";
}

std::string Missing(const std::vector<std::string_view>& names) {
  std::string text = Quoted(names[0]) + " is missing";
  for (size_t i = 1; i < names.size(); ++i) {
    const bool is_last = i + 1 == names.size();
    if (i == 1) {
      text += is_last ? ", and so is " : ", and so are ";
    } else {
      text += is_last ? " and " : ", ";
    }
    text += Quoted(names[i]);
  }
  return text;
}

// "int", or "list of int, str".
std::string TypeOf(PyObject* object) {
  std::string text = Py_TYPE(object)->tp_name;
  if (!PyList_Check(object) && !PyTuple_Check(object)) return text;
  std::vector<PyTypeObject*> seen;
  for (Py_ssize_t i = 0; i < Py_SIZE(object) && seen.size() < kMostCauses;
       ++i) {
    PyTypeObject* const type = Py_TYPE(PySequence_Fast_GET_ITEM(object, i));
    if (std::find(seen.begin(), seen.end(), type) != seen.end()) continue;
    text.append(seen.empty() ? " of " : ", ").append(type->tp_name);
    seen.push_back(type);
  }
  return text;
}

// What any of the overloads takes under the name of `parameter`.
std::string Expected(const Binding& binding, const Parameter& parameter,
                     PyObject* given) {
  std::string text = Describe(parameter.kind);
  for (const Overload& overload : binding.overloads) {
    const size_t i = PositionOf(parameter.name, overload.parameters);
    if (i == overload.parameters.size()) continue;
    const Kind kind = overload.parameters[i].kind;
    if (text.find(Describe(kind)) == std::string::npos &&
        !Accepts(kind, given, Strictness::kConverting))
      text.append(" or ").append(Describe(kind));
  }
  return text;
}

// All that keeps a call from one overload.
class Mismatch {
 public:
  Mismatch(const Binding& binding, const Overload& overload,
           const RawCall& call, bool may_allocate)
      : parameters_(overload.parameters), arguments_(parameters_.size()) {
    Place(call);
    Judge(binding, may_allocate && overload.infers_outputs);
  }

  // The nearer overload has a place for more arguments, and then fewer faults.
  // Of two alike, it is the one that takes more.
  bool operator<(const Mismatch& other) const {
    return std::tuple(misplaced_, faults_, other.parameters_.size()) <
           std::tuple(other.misplaced_, other.faults_, parameters_.size());
  }

  const std::vector<std::string>& causes() const { return causes_; }

 private:
  void Place(const RawCall& call) {
    const size_t count = parameters_.size();
    std::copy_n(call.values, std::min(call.positional_count, count),
                arguments_.begin());
    if (call.positional_count > count) {
      misplaced_ = call.positional_count - count;
      causes_.push_back("takes at most " + std::to_string(count) +
                        " positional arguments, got " +
                        std::to_string(call.positional_count));
    }
    for (size_t k = 0; k < call.keyword_count(); ++k) {
      if (IsCommonKeyword(call.keyword(k))) continue;
      const size_t i = PositionOf(call.keyword(k), parameters_);
      if (i < count && arguments_[i] == nullptr) {
        arguments_[i] = call.values[call.positional_count + k];
        continue;
      }
      ++misplaced_;
      const std::string name =
          Quoted(Printed(PyTuple_GET_ITEM(call.keywords, k)));
      causes_.push_back(i < count ? name + " is given twice"
                                  : "has no parameter " + name);
    }
  }

  bool IsGiven(size_t i) const {
    return arguments_[i] != nullptr &&
           (arguments_[i] != Py_None ||
            !parameters_[i].Is(kOptional | kOutput));
  }

  void Judge(const Binding& binding, bool allocates) {
    for (size_t i = 0; i < parameters_.size(); ++i)
      allocates &= !(parameters_[i].Is(kOutput) && IsGiven(i));
    std::vector<std::string_view> missing;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& parameter = parameters_[i];
      if (!IsGiven(i)) {
        if (!parameter.Is(kOptional | kHasDefault | (allocates ? kOutput : 0)))
          missing.push_back(parameter.name);
      } else if (!Accepts(parameter.kind, arguments_[i],
                          Strictness::kConverting)) {
        causes_.push_back(Quoted(parameter.name) + " must be " +
                          Expected(binding, parameter, arguments_[i]) +
                          ", got " + TypeOf(arguments_[i]));
      }
    }
    faults_ = causes_.size() + missing.size();
    if (!missing.empty()) causes_.push_back(Missing(missing));
  }

  Span<Parameter> parameters_;
  std::vector<PyObject*> arguments_;
  std::vector<std::string> causes_;
  size_t misplaced_ = 0;
  size_t faults_ = 0;
};

}  // namespace

std::string ExplainMismatch(const Binding& binding, const RawCall& call,
                            bool may_allocate) {
  std::vector<Mismatch> mismatches;
  for (const Overload& overload : binding.overloads)
    mismatches.emplace_back(binding, overload, call, may_allocate);
  const std::vector<std::string>& causes =
      std::min_element(mismatches.begin(), mismatches.end())->causes();
  const std::string name = binding.name;
  std::string message = name + ": ";
  for (size_t i = 0; i < std::min(causes.size(), kMostCauses); ++i)
    message += causes[i] + "\n  ";
  return message + "(no overload fits; see `help(infini.ops." + name + ")`)";
}

}  // namespace infini::ops::python
