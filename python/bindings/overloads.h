#ifndef INFINI_OPS_PYTHON_BINDINGS_OVERLOADS_H_
#define INFINI_OPS_PYTHON_BINDINGS_OVERLOADS_H_

// Choosing an overload. nanobind's own dispatcher cannot: here an optional
// parameter may come before a required one, and outputs may be left out.

#include <Python.h>

#include <cstddef>

#include "bindings/binding.h"

namespace infini::ops::python {

inline constexpr size_t kMaxParameters = 32;

// Keyword-only parameters of every function.
inline constexpr const char* kStreamKeyword = "stream";
inline constexpr const char* kSlotKeyword = "implementation_index";

// A call as CPython hands it over: the keywords' values follow the positional
// ones.
struct RawCall {
  size_t keyword_count() const {
    return keywords ? PyTuple_GET_SIZE(keywords) : 0;
  }
  std::string_view keyword(size_t i) const;

  // The value of a keyword, or null if it is absent or `None`.
  PyObject* Find(std::string_view name) const;

  PyObject* const* values;
  size_t positional_count;
  PyObject* keywords;  // A tuple, or null.
};

struct Match {
  const Overload* overload;
  bool allocates_outputs;
  // For each parameter its argument, or null if that is absent or `None`.
  PyObject* arguments[kMaxParameters];
};

// Finds the overload that fits, or throws an error that says why each does not.
void Resolve(const Binding& binding, const RawCall& call, bool may_allocate,
             Match& match);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_OVERLOADS_H_
