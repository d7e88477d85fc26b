// A user's program, for a build that holds `mul` and `add` with the user's own
// kernels.

#include <infini/ops.h>

#include <cstdio>

int main() {
  namespace ops = infini::ops;
  uint8_t values[] = {20, 0};
  const ops::Tensor x(values, {1}, ops::DataType::kUInt8);
  const ops::Tensor out(values + 1, {1}, ops::DataType::kUInt8);
  for (const size_t slot :
       ops::Mul::active_implementation_indices(ops::Device::Type::kCpu)) {
    ops::Config config;
    config.set_implementation_index(slot);
    ops::Mul::Call(ops::Handle(), config, x, x, out);
    std::printf("mul %zu: %d\n", slot, values[1]);
  }
  ops::Add::Call(x, x, out);
  std::printf("add: %d\n", values[1]);
  try {
    ops::Add::Call(x, x, 2.0, out);
  } catch (const ops::Error& error) {
    std::puts(error.what());
  }
}
