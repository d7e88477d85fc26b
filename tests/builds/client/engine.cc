// An engine written for the original, which pins a slot for each operator.

#include <base/add.h>
#include <base/expand_copy.h>
#include <base/mul.h>
#include <base/negate.h>
#include <base/softmax.h>

#include <cstdio>

namespace ops = infini::ops;

template <typename Op, typename... Arguments>
void Show(std::size_t slot, const Arguments&... arguments) {
  float values[2] = {};
  ops::Config config;
  config.set_implementation_index(slot);
  try {
    Op::Call({}, config, arguments...,
             infini::rt::TensorView{values, std::size(values)});
    std::printf("%g %g\n", values[0], values[1]);
  } catch (const ops::Error& error) {
    std::puts(error.what());
  }
}

int main() {
  float values[] = {3, 3};
  const ops::Tensor x(values, {2});
  Show<ops::Add>(0, x, x);
  Show<ops::Add>(8, x, x, 2.0);
  Show<ops::ExpandCopy>(8, x[0], std::vector<int64_t>{2}, false);
  Show<ops::Softmax>(16, x, 0, std::optional<infini::rt::DataType>());
  Show<ops::Negate>(3, x, 1.0F);
  Show<ops::Negate>(3, x);
  Show<ops::Mul>(0, x, x);
}
