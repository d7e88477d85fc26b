#ifndef INFINI_OPS_PYTHON_BINDINGS_ARGUMENTS_H_
#define INFINI_OPS_PYTHON_BINDINGS_ARGUMENTS_H_

// Which Python objects each kind of parameter takes, and how they are read.

#include <string>
#include <string_view>
#include <vector>

#include "bindings/binding.h"
#include "bindings/tensors.h"
#include "bindings/text.h"

namespace infini::ops::python {

enum class Strictness {
  kExact,       // Tells bool from int, and lets only an int pass for a float.
  kConverting,  // Also takes what converts without loss, such as NumPy scalars.
};

bool Accepts(Kind kind, PyObject* object, Strictness strictness);

// For messages: "a tensor".
const char* Describe(Kind kind);

// Reads the arguments of one call, and keeps what their values view alive.
struct ArgumentReader {
  explicit ArgumentReader(std::optional<void*> stream) : tensors(stream) {}

  // `object` is one that `parameter` accepts.
  void Read(const Parameter& parameter, PyObject* object, Value& value) {
    value.present = true;
    if (parameter.kind != Kind::kTensor)
      return ReadAnyKind(parameter, object, value);
    value.read_only = tensors.Read(object, value.tensor);
  }

  TensorReader tensors;
  std::vector<nb::object> tensor_lists;

 private:
  void ReadAnyKind(const Parameter& parameter, PyObject* object, Value& value);
};

int64_t ReadInteger(PyObject* object);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_ARGUMENTS_H_
