// The grid that splits attention's keys, on devices of every size.

#include "native/nvidia/ops/attention/split/teams.h"

#include "expect.h"

int main() {
  using infini::ops::nvidia::TeamsFor;
  using testing::Expect;
  for (int multiprocessors = 1; multiprocessors <= 144; ++multiprocessors) {
    for (int kv_heads = 1; kv_heads <= 128; ++kv_heads) {
      const auto [size, count] = TeamsFor(kv_heads, multiprocessors);
      Expect(count >= 1 && kv_heads % size == 0);
      Expect(size * count <= multiprocessors);
      Expect(size * (count + 1) > multiprocessors);
    }
  }
  Expect(TeamsFor(8, 132).size == 8 && TeamsFor(8, 6).size == 4);
  return testing::failures;
}
