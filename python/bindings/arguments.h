#ifndef INFINI_OPS_PYTHON_BINDINGS_ARGUMENTS_H_
#define INFINI_OPS_PYTHON_BINDINGS_ARGUMENTS_H_

// Which Python objects each kind of parameter takes, and how they are read.

#include <string_view>

#include "bindings/binding.h"
#include "bindings/tensors.h"

namespace infini::ops::python {

enum class Strictness {
  kExact,       // Tells bool from int, and lets only an int pass for a float.
  kConverting,  // Also takes what converts without loss, such as NumPy scalars.
};

bool Accepts(Kind kind, PyObject* object, Strictness strictness);

// For messages: "a tensor".
const char* Describe(Kind kind);

// `object` is one that `parameter` accepts, or null.
void Read(const Parameter& parameter, PyObject* object, TensorReader& tensors,
          Value& value);

int64_t ReadInteger(PyObject* object);
std::string_view ReadText(PyObject* object);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_ARGUMENTS_H_
