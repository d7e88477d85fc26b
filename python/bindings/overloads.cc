#include "bindings/overloads.h"

#include "bindings/arguments.h"
#include "bindings/mismatch.h"

namespace infini::ops::python {
namespace {

// What a call leaves to an overload, as flags. The least wins.
enum Gaps : int { kNone = 0, kOutputs = 1, kDefaults = 2, kUnfit = 4 };

bool Place(Span<Parameter> parameters, const RawCall& call,
           PyObject** arguments) {
  if (call.positional_count > parameters.size()) return false;
  for (size_t i = 0; i < parameters.size(); ++i) {
    arguments[i] = i < call.positional_count ? call.values[i] : nullptr;
  }
  for (size_t k = 0; k < call.keyword_count(); ++k) {
    const std::string_view name = call.keyword(k);
    if (IsCommonKeyword(name)) continue;
    const size_t i = PositionOf(name, parameters);
    if (i == parameters.size() || arguments[i] != nullptr) return false;
    arguments[i] = call.values[call.positional_count + k];
  }
  return true;
}

// Fills `match`, without a look at the arguments' types.
int Bind(const Overload& overload, const RawCall& call, Match& match) {
  if (!Place(overload.parameters, call, match.arguments)) return kUnfit;
  int gaps = kNone;
  bool has_an_output = false;
  for (size_t i = 0; i < overload.parameters.size(); ++i) {
    const Parameter& parameter = overload.parameters[i];
    PyObject*& argument = match.arguments[i];
    if (argument == Py_None && parameter.Is(kOptional | kOutput))
      argument = nullptr;
    if (argument != nullptr) {
      has_an_output |= parameter.Is(kOutput);
    } else if (parameter.Is(kHasDefault)) {
      gaps |= kDefaults;
    } else if (!parameter.Is(kOptional)) {
      if (!parameter.Is(kOutput) || !overload.infers_outputs) return kUnfit;
      gaps |= kOutputs;
    }
  }
  match.overload = &overload;
  match.allocates_outputs = (gaps & kOutputs) != 0;
  return match.allocates_outputs && has_an_output ? kUnfit : gaps;
}

bool TypesFit(const Match& match, Strictness strictness) {
  const Span<Parameter> parameters = match.overload->parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    PyObject* const argument = match.arguments[i];
    if (argument && !Accepts(parameters[i].kind, argument, strictness))
      return false;
  }
  return true;
}

bool TakesAsTensors(const Match& match, size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i) {
    const Kind kind = match.overload->parameters[i].kind;
    if (match.arguments[i] && kind != Kind::kTensor &&
        kind != Kind::kTensorOrInt && kind != Kind::kTensorOrFloat)
      return false;
  }
  return true;
}

// Finds the best of the overloads that fit and are `wanted`.
template <typename Predicate>
bool Search(const Binding& binding, const RawCall& call, Match& match,
            Predicate wanted) {
  const Span<Overload> overloads = binding.overloads;
  int gaps[kOverloadLimit];
  for (size_t i = 0; i < overloads.size(); ++i) {
    gaps[i] = Bind(overloads[i], call, match);
    if (gaps[i] != kUnfit && !wanted(match)) gaps[i] = kUnfit;
    if (gaps[i] == kNone && TypesFit(match, Strictness::kExact)) return true;
  }
  for (int level = kNone; level < kUnfit; ++level) {
    for (const auto strictness :
         {Strictness::kExact, Strictness::kConverting}) {
      if (level == kNone && strictness == Strictness::kExact) continue;
      for (size_t i = 0; i < overloads.size(); ++i) {
        if (gaps[i] != level) continue;
        Bind(overloads[i], call, match);
        if (TypesFit(match, strictness)) return true;
      }
    }
  }
  return false;
}

}  // namespace

std::string_view RawCall::keyword(size_t i) const {
  Py_ssize_t size = 0;
  if (const char* text =
          PyUnicode_AsUTF8AndSize(PyTuple_GET_ITEM(keywords, i), &size))
    return {text, static_cast<size_t>(size)};
  PyErr_Clear();
  return {};
}

PyObject* RawCall::Find(std::string_view name) const {
  for (size_t i = 0; i < keyword_count(); ++i) {
    PyObject* value = values[positional_count + i];
    if (keyword(i) == name && value != Py_None) return value;
  }
  return nullptr;
}

size_t Match::input_count() const {
  size_t count = overload->parameters.size();
  while (overload->parameters[count - 1].Is(kOutput)) --count;
  return count;
}

void Resolve(const Binding& binding, const RawCall& call, bool may_allocate,
             Match& match) {
  const auto is_allowed = [&](const Match& candidate) {
    return may_allocate || !candidate.allocates_outputs;
  };
  if (Search(binding, call, match, is_allowed)) return;
  throw Error(Error::Code::kInvalidType,
              ExplainMismatch(binding, call, may_allocate));
}

bool ResolveAsInputs(const Binding& binding, const RawCall& call,
                     const Match& match, Match& other) {
  const size_t first_output = match.input_count();
  if (match.allocates_outputs || call.positional_count <= first_output)
    return false;
  return Search(binding, call, other, [&](const Match& candidate) {
    return candidate.allocates_outputs &&
           TakesAsTensors(candidate, first_output, call.positional_count);
  });
}

}  // namespace infini::ops::python
