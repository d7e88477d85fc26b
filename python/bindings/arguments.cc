#include "bindings/arguments.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace infini::ops::python {
namespace {

bool IsPlainNumber(PyObject* object) {
  return PyLong_Check(object) || PyFloat_CheckExact(object);
}

// Null if it does not convert. Only a try tells: every torch tensor has
// `__index__`, but few are integers.
nb::object Converted(PyObject* object, PyObject* (*convert)(PyObject*)) {
  if (PyUnicode_Check(object) || PyNumber_Check(object) == 0) return {};
  nb::object converted = nb::steal(convert(object));
  if (!converted) ClearFailure();
  return converted;
}

bool IsInteger(PyObject* object, Strictness strictness) {
  if (strictness == Strictness::kExact) return PyLong_CheckExact(object);
  return Converted(object, PyNumber_Index).is_valid();
}

bool IsFloat(PyObject* object, Strictness strictness) {
  if (strictness == Strictness::kExact)
    return PyFloat_Check(object) || PyLong_CheckExact(object);
  return Converted(object, PyNumber_Float).is_valid();
}

bool IsBool(PyObject* object, Strictness strictness) {
  if (strictness == Strictness::kExact) return PyBool_Check(object);
  const std::string_view type = Py_TYPE(object)->tp_name;
  return type.substr(0, 10) == "numpy.bool" || IsInteger(object, strictness);
}

// A sequence's items as a tuple, or null. Looking at an item runs Python code,
// which may change a list.
nb::object Snapshot(PyObject* object) {
  if (PyTuple_Check(object)) return nb::borrow(object);
  if (PyList_Check(object)) return nb::steal(PyList_AsTuple(object));
  if (PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_SEQUENCE) == 0) return {};
  // A lazy one, such as a range, may be larger than memory.
  constexpr Py_ssize_t kMostLazyItems = 1 << 16;
  const Py_ssize_t size = PySequence_Size(object);
  if (size > kMostLazyItems) return {};
  nb::list items;
  for (Py_ssize_t i = 0; i < size; ++i) {
    const nb::object item = nb::steal(PySequence_GetItem(object, i));
    if (!item) break;
    items.append(item);
  }
  if (PyErr_Occurred() == nullptr) return nb::tuple(items);
  ClearFailure();
  return {};
}

Span<PyObject*> Items(nb::handle tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()),
          static_cast<size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

bool IsListOf(Kind element, PyObject* object, Strictness strictness,
              bool may_have_gaps = false) {
  const nb::object snapshot = Snapshot(object);
  if (!snapshot) return false;
  const Span<PyObject*> items = Items(snapshot);
  return std::all_of(items.begin(), items.end(), [&](PyObject* item) {
    return (may_have_gaps && item == Py_None) ||
           Accepts(element, item, strictness);
  });
}

// As in torch, an int may stand for a list of ints.
bool IsLoneInteger(PyObject* object) {
  return IsInteger(object, Strictness::kConverting) && !IsTensor(object);
}

bool IsListOfIntLists(PyObject* object, Strictness strictness) {
  const nb::object snapshot = Snapshot(object);
  if (!snapshot) return false;
  const Span<PyObject*> items = Items(snapshot);
  return std::all_of(items.begin(), items.end(), [&](PyObject* item) {
    return IsListOf(Kind::kInt, item, strictness);
  });
}

[[noreturn]] void FailToFit(PyObject* number, const char* type) {
  throw Error(Error::Code::kInvalidValue,
              Printed(number) + " does not fit " + type);
}

bool ReadBool(PyObject* object) {
  const int truth = PyObject_IsTrue(object);
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

double ReadFloat(PyObject* object) {
  const double value = PyFloat_AsDouble(object);
  if (value == -1 && PyErr_Occurred()) throw nb::python_error();
  return value;
}

std::optional<uint64_t> AsUnsigned(nb::handle integer) {
  const uint64_t value = PyLong_AsUnsignedLongLong(integer.ptr());
  if (PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  return std::nullopt;
}

uint64_t ReadUnsigned(PyObject* object) {
  const nb::object integer = nb::steal(PyNumber_Index(object));
  if (!integer) throw nb::python_error();
  if (const auto value = AsUnsigned(integer)) return *value;
  FailToFit(integer.ptr(), "uint64");
}

Scalar ReadScalar(PyObject* object) {
  const nb::object integer =
      PyFloat_Check(object) ? nb::object() : Converted(object, PyNumber_Index);
  if (!integer) return ReadFloat(object);
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) return value;
  if (const auto large = AsUnsigned(integer)) return *large;
  // Rounding must not bring it back to the edge of the integers' range.
  const double rounded = ReadFloat(integer.ptr());
  const bool at_edge = rounded == -0x1p63 || rounded == 0x1p64;
  return at_edge ? std::nextafter(rounded, 2 * rounded) : rounded;
}

void RequireFits32Bits(PyObject* object, const Value& value) {
  if (value.integer != static_cast<int32_t>(value.integer))
    FailToFit(object, "int32");
  if (!value.number.FitsFloat()) FailToFit(object, "float32");
}

nb::object ReadSnapshot(PyObject* object) {
  nb::object snapshot = Snapshot(object);
  if (snapshot) return snapshot;
  throw Error(Error::Code::kInvalidType, "it changed while it was read");
}

template <typename List, typename ReadItem>
List ReadItems(nb::handle snapshot, ReadItem read) {
  List list;
  for (PyObject* item : Items(snapshot)) list.push_back(read(item));
  return list;
}

std::vector<int64_t> ReadIntegers(PyObject* object) {
  return ReadItems<std::vector<int64_t>>(ReadSnapshot(object), ReadInteger);
}

void ReadAs(Kind kind, PyObject* object, ArgumentReader& reader, Value& value) {
  const auto read_tensor = [&](PyObject* item) {
    std::optional<Tensor> tensor;
    reader.tensors.Read(item, tensor);
    return *tensor;
  };
  const auto kept_items = [&] {
    return reader.tensor_lists.emplace_back(ReadSnapshot(object));
  };
  switch (kind) {
    case Kind::kTensor:
      value.read_only = reader.tensors.Read(object, value.tensor);
      break;
    case Kind::kBool:
      value.integer = static_cast<int64_t>(ReadBool(object));
      break;
    case Kind::kInt:
      value.integer = ReadInteger(object);
      break;
    case Kind::kUnsigned:
      value.integer = static_cast<int64_t>(ReadUnsigned(object));
      break;
    case Kind::kFloat:
      value.number = ReadFloat(object);
      break;
    case Kind::kScalar:
      value.number = ReadScalar(object);
      break;
    case Kind::kDataType:
      value.integer = static_cast<int64_t>(ReadDataType(object));
      break;
    case Kind::kString:
      value.text = ReadText(object);
      break;
    case Kind::kIntList:
      if (IsLoneInteger(object)) {
        value.list = Dims<int64_t>(1, ReadInteger(object));
      } else if (const nb::object items = ReadSnapshot(object);
                 Items(items).size() > kMaxRank) {
        value.list = ReadItems<std::vector<int64_t>>(items, ReadInteger);
      } else {
        value.list = ReadItems<Dims<int64_t>>(items, ReadInteger);
      }
      break;
    case Kind::kIntLists:
      value.list = ReadItems<std::vector<std::vector<int64_t>>>(
          ReadSnapshot(object), ReadIntegers);
      break;
    case Kind::kFloatList:
      value.list =
          ReadItems<std::vector<double>>(ReadSnapshot(object), ReadFloat);
      break;
    case Kind::kTensorList:
      value.list = ReadItems<std::vector<Tensor>>(kept_items(), read_tensor);
      break;
    case Kind::kOptionalTensorList:
      value.list = ReadItems<std::vector<std::optional<Tensor>>>(
          kept_items(), [&](PyObject* item) -> std::optional<Tensor> {
            if (item == Py_None) return std::nullopt;
            return read_tensor(item);
          });
      break;
    case Kind::kTensorOrInt:
      return ReadAs(IsTensor(object) ? Kind::kTensor : Kind::kInt, object,
                    reader, value);
    case Kind::kTensorOrFloat:
      return ReadAs(IsTensor(object) ? Kind::kTensor : Kind::kFloat, object,
                    reader, value);
  }
}

}  // namespace

bool Accepts(Kind kind, PyObject* object, Strictness strictness) {
  switch (kind) {
    case Kind::kTensor:
      return !IsPlainNumber(object) && IsTensor(object);
    case Kind::kBool:
      return IsBool(object, strictness);
    case Kind::kInt:
    case Kind::kUnsigned:
      return IsInteger(object, strictness);
    case Kind::kFloat:
    case Kind::kScalar:
      return IsFloat(object, strictness);
    case Kind::kDataType:
      return !IsPlainNumber(object) && !IsTensor(object);
    case Kind::kString:
      return PyUnicode_Check(object);
    case Kind::kIntList:
      return IsListOf(Kind::kInt, object, strictness) ||
             (strictness == Strictness::kConverting && IsLoneInteger(object));
    case Kind::kIntLists:
      return IsListOfIntLists(object, strictness);
    case Kind::kFloatList:
      return IsListOf(Kind::kFloat, object, strictness);
    case Kind::kTensorList:
    case Kind::kOptionalTensorList:
      return IsListOf(Kind::kTensor, object, strictness,
                      kind == Kind::kOptionalTensorList);
    case Kind::kTensorOrInt:
      return Accepts(Kind::kTensor, object, strictness) ||
             IsInteger(object, strictness);
    case Kind::kTensorOrFloat:
      return Accepts(Kind::kTensor, object, strictness) ||
             IsFloat(object, strictness);
  }
  return false;
}

const char* Describe(Kind kind) {
  switch (kind) {
    case Kind::kTensor:
      return "a tensor";
    case Kind::kBool:
      return "a bool";
    case Kind::kInt:
    case Kind::kUnsigned:
      return "an int";
    case Kind::kFloat:
      return "a float";
    case Kind::kScalar:
      return "a number";
    case Kind::kDataType:
      return "a dtype";
    case Kind::kString:
      return "a str";
    case Kind::kIntList:
      return "a list of ints";
    case Kind::kIntLists:
      return "a list of lists of ints";
    case Kind::kFloatList:
      return "a list of floats";
    case Kind::kTensorList:
      return "a list of tensors";
    case Kind::kOptionalTensorList:
      return "a list of tensors or None";
    case Kind::kTensorOrInt:
      return "a tensor or an int";
    case Kind::kTensorOrFloat:
      return "a tensor or a float";
  }
  return "";
}

void ArgumentReader::ReadAnyKind(const Parameter& parameter, PyObject* object,
                                 Value& value) {
  ReadAs(parameter.kind, object, *this, value);
  if (parameter.Is(kNarrow)) RequireFits32Bits(object, value);
}

int64_t ReadInteger(PyObject* object) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (value == -1 && PyErr_Occurred()) throw nb::python_error();
  if (overflow != 0) FailToFit(object, "int64");
  return value;
}

}  // namespace infini::ops::python
