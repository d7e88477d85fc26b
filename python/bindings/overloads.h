#ifndef INFINI_OPS_PYTHON_BINDINGS_OVERLOADS_H_
#define INFINI_OPS_PYTHON_BINDINGS_OVERLOADS_H_

// Choosing an overload. nanobind's own dispatcher cannot: here an optional
// parameter may come before a required one, and outputs may be left out.

#include <Python.h>

#include <cstddef>

#include "bindings/binding.h"

namespace infini::ops::python {

// Keyword-only parameters of every function.
inline constexpr const char* kStreamKeyword = "stream";
inline constexpr const char* kSlotKeyword = "implementation_index";
inline constexpr const char* kWorkspaceKeyword = "workspace";

inline bool IsCommonKeyword(std::string_view name) {
  return name == kStreamKeyword || name == kSlotKeyword ||
         name == kWorkspaceKeyword;
}

// The position of the parameter with this name, or the number of parameters.
inline size_t PositionOf(std::string_view name, Span<Parameter> parameters) {
  size_t i = 0;
  while (i < parameters.size() && name != parameters[i].name) ++i;
  return i;
}

// A call as CPython hands it over: the keywords' values follow the positional
// ones.
struct RawCall {
  size_t keyword_count() const {
    return keywords ? PyTuple_GET_SIZE(keywords) : 0;
  }
  // Empty if it cannot be encoded.
  std::string_view keyword(size_t i) const;

  // The value of a keyword, or null if it is absent or `None`.
  PyObject* Find(std::string_view name) const;

  PyObject* const* values;
  size_t positional_count;
  PyObject* keywords;  // A tuple, or null.
};

struct Match {
  // The position of the first output, or the number of parameters.
  size_t input_count() const;

  const Overload* overload;
  bool allocates_outputs;
  // For each parameter its argument, or null if that is absent or `None`.
  PyObject* arguments[kMaxParameters];
};

// Finds the overload that fits, or throws an error that says why none does.
// One that needs no default wins, so a new default changes no call's meaning.
// Then one that is given its outputs wins, and then one that converts nothing.
void Resolve(const Binding& binding, const RawCall& call, bool may_allocate,
             Match& match);

// Finds an overload that takes as input tensors what `match` takes by position
// as outputs: `gemm(a, b, y)` may also be `gemm(a, b, c)`.
bool ResolveAsInputs(const Binding& binding, const RawCall& call,
                     const Match& match, Match& other);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_OVERLOADS_H_
