#include "bindings/overloads.h"

#include <algorithm>
#include <string>

#include "bindings/arguments.h"

namespace infini::ops::python {
namespace {

// Why an overload does not fit. It is put into words only if none does.
struct Mismatch {
  enum Reason { kNone, kTooMany, kUnknown, kTwice, kMissing, kWrongType };

  explicit operator bool() const { return reason != kNone; }

  Reason reason = kNone;
  size_t index = 0;  // Of the keyword for `kUnknown`, else of the parameter.
};

Mismatch Place(Span<Parameter> parameters, const RawCall& call,
               PyObject** arguments) {
  if (call.positional_count > parameters.size()) return {Mismatch::kTooMany};
  for (size_t i = 0; i < parameters.size(); ++i) {
    arguments[i] = i < call.positional_count ? call.values[i] : nullptr;
  }
  for (size_t k = 0; k < call.keyword_count(); ++k) {
    const std::string_view name = call.keyword(k);
    if (name == kStreamKeyword || name == kSlotKeyword) continue;
    size_t i = 0;
    while (i < parameters.size() && name != parameters[i].name) ++i;
    if (i == parameters.size()) return {Mismatch::kUnknown, k};
    if (arguments[i] != nullptr) return {Mismatch::kTwice, i};
    arguments[i] = call.values[call.positional_count + k];
  }
  return {};
}

Mismatch Fit(const RawCall& call, Strictness strictness, Match& match) {
  const Span<Parameter> parameters = match.overload->parameters;
  if (const Mismatch mismatch = Place(parameters, call, match.arguments)) {
    return mismatch;
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    PyObject*& argument = match.arguments[i];
    const bool left_out = match.allocates_outputs && parameter.Is(kOutput);
    if (argument == Py_None && (left_out || parameter.Is(kOptional))) {
      argument = nullptr;
    }
    if (argument == nullptr) {
      if (left_out || parameter.Is(kOptional | kHasDefault)) continue;
      return {Mismatch::kMissing, i};
    }
    if (left_out || !Accepts(parameter.kind, argument, strictness)) {
      return {Mismatch::kWrongType, i};
    }
  }
  return {};
}

std::string Explain(const Mismatch& mismatch, const RawCall& call,
                    const Match& match) {
  const Span<Parameter> parameters = match.overload->parameters;
  if (mismatch.reason == Mismatch::kTooMany) {
    return "takes at most " + std::to_string(parameters.size()) +
           " positional arguments, got " +
           std::to_string(call.positional_count);
  }
  if (mismatch.reason == Mismatch::kUnknown) {
    return "has no parameter `" + std::string(call.keyword(mismatch.index)) +
           "`";
  }
  const Parameter& parameter = parameters[mismatch.index];
  const std::string name = std::string("`") + parameter.name + "`";
  if (mismatch.reason == Mismatch::kTwice) return name + " is given twice";
  if (mismatch.reason == Mismatch::kMissing) return name + " is missing";
  return name + " must be " + Describe(parameter.kind) + ", got " +
         Py_TYPE(match.arguments[mismatch.index])->tp_name;
}

[[noreturn]] void FailToResolve(const Binding& binding, const RawCall& call,
                                bool may_allocate, Match& match) {
  std::string message = std::string(binding.name) + ": no overload fits.";
  for (const Overload& overload : binding.overloads) {
    match.overload = &overload;
    match.allocates_outputs = false;
    Mismatch mismatch = Fit(call, Strictness::kConverting, match);
    if (may_allocate && overload.infers_outputs &&
        mismatch.reason == Mismatch::kMissing &&
        overload.parameters[mismatch.index].Is(kOutput)) {
      match.allocates_outputs = true;
      mismatch = Fit(call, Strictness::kConverting, match);
    }
    message += std::string("\n  ") + overload.description + "\n    " +
               Explain(mismatch, call, match);
  }
  throw Error(Error::Code::kInvalidType, message);
}

}  // namespace

std::string_view RawCall::keyword(size_t i) const {
  return ReadText(PyTuple_GET_ITEM(keywords, i));
}

PyObject* RawCall::Find(std::string_view name) const {
  for (size_t i = 0; i < keyword_count(); ++i) {
    PyObject* value = values[positional_count + i];
    if (keyword(i) == name && value != Py_None) return value;
  }
  return nullptr;
}

void Resolve(const Binding& binding, const RawCall& call, bool may_allocate,
             Match& match) {
  // Outputs given come first: `gemm(a, b, y)` is not `gemm(a, b, c)`.
  for (const bool allocates : {false, true}) {
    match.allocates_outputs = allocates;
    for (const auto strictness :
         {Strictness::kExact, Strictness::kConverting}) {
      for (const Overload& overload : binding.overloads) {
        if (allocates && !(may_allocate && overload.infers_outputs)) continue;
        match.overload = &overload;
        if (!Fit(call, strictness, match)) return;
      }
    }
  }
  FailToResolve(binding, call, may_allocate, match);
}

}  // namespace infini::ops::python
