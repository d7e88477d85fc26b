#ifndef INFINI_OPS_PYTHON_BINDINGS_FUNCTION_H_
#define INFINI_OPS_PYTHON_BINDINGS_FUNCTION_H_

// Operators as built-in functions, which pickle and have a signature.

#include <nanobind/nanobind.h>

#include "bindings/binding.h"

namespace infini::ops::python {

using EntryPoint = PyObject*(PyObject* self, PyObject* const* values,
                             Py_ssize_t count, PyObject* keywords);

nanobind::object MakeFunction(const Binding& binding, EntryPoint* entry);

// `self` is what an entry point is given.
inline const Binding& BindingOf(PyObject* self) {
  return **static_cast<const Binding**>(PyModule_GetState(self));
}

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_FUNCTION_H_
