// The gated delta rule, token by token. A team keeps a few rows of one head's
// state in its registers, and its threads divide the key channels. Memory
// bounds decode, and the latency of each token's sums bounds a prompt.

#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/recurrent/delta_rule.h"

namespace infini::ops::cuda {

namespace {

constexpr int kThreads = 128;
// Of a team. They share the loads and the norms of a query and a key.
constexpr int kRows = 4;
constexpr int kOwnChannels = 8;
constexpr int kWidePack = 4;
static_assert(kMaxDeltaKeySize <= kOwnChannels * kWarpSize);

// A thread's part of a vector of key channels. Those past its end are zeros.
template <typename T, int kSize>
struct Channels {
  static constexpr int kPacks = kOwnChannels / kSize;

  static __device__ int FirstOf(int pack) {
    return (pack * blockDim.x + threadIdx.x) * kSize;
  }

  template <typename... Index>
  __device__ void Load(const shared::Floats<4>& tensor, int size,
                       Index... index) {
    const T* const vector = tensor.AddressOf<T>(index..., 0);
    const int64_t stride = kSize > 1 ? 1 : tensor.strides[3];
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      packs[i] =
          LoadPackIf<kSize>(FirstOf(i) < size, vector + FirstOf(i) * stride);
    }
  }

  template <typename... Index>
  __device__ void Store(const shared::Floats<4>& tensor, int size,
                        Index... index) const {
    T* const vector = tensor.AddressOf<T>(index..., 0);
    const int64_t stride = kSize > 1 ? 1 : tensor.strides[3];
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      if (FirstOf(i) < size) StorePack(packs[i], vector + FirstOf(i) * stride);
    }
  }

  __device__ float operator[](int i) const {
    return packs[i / kSize][i % kSize];
  }

  template <typename To>
  __device__ Channels<To, kSize> As() const {
    Channels<To, kSize> converted;
#pragma unroll
    for (int i = 0; i < kOwnChannels; ++i) converted.Set(i, (*this)[i]);
    return converted;
  }

  __device__ void Set(int i, float value) {
    packs[i / kSize].Set(i % kSize, value);
  }

  // This thread's share of it.
  __device__ float Dot(const Channels& other) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < kOwnChannels; ++i) sum += (*this)[i] * other[i];
    return sum;
  }

  Pack<T, kSize> packs[kPacks];
};

template <int kCount>
struct Sums {
  __device__ Sums operator+(Sums other) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) other.each[i] += each[i];
    return other;
  }

  __device__ Sums OverTeam() const {
    return ReduceLanes(*this, blockDim.x, Plus());
  }

  float each[kCount];
};

template <typename T, int kSize>
struct Token {
  Channels<T, kSize> query;
  Channels<T, kSize> key;
  T values[kRows];
  float g;
  float beta;
};

// Gives the token's outputs.
template <typename T, int kSize>
__device__ Sums<kRows> Advance(const DeltaRule& task,
                               const Token<T, kSize>& token,
                               Channels<float, kSize> (&state)[kRows]) {
  const auto query = token.query.template As<float>();
  const auto key = token.key.template As<float>();
  Sums<kRows + 2> dots;
#pragma unroll
  for (int row = 0; row < kRows; ++row) dots.each[row] = state[row].Dot(key);
  dots.each[kRows] = key.Dot(key);
  dots.each[kRows + 1] = query.Dot(query);
  dots = dots.OverTeam();
  const auto inverse_norm = [&](float squares) {
    return task.normalizes ? rsqrtf(squares + kL2NormEps) : 1;
  };
  const float key_scale = inverse_norm(dots.each[kRows]);
  const float query_scale =
      inverse_norm(dots.each[kRows + 1]) * task.query_scale;
  const float decay = expf(token.g);

  Sums<kRows> outputs;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const float error =
        Widen(token.values[row]) - decay * key_scale * dots.each[row];
    const float update = token.beta * key_scale * error;
#pragma unroll
    for (int i = 0; i < kOwnChannels; ++i)
      state[row].Set(i, decay * state[row][i] + update * key[i]);
    outputs.each[row] = state[row].Dot(query) * query_scale;
  }
  return outputs.OverTeam();
}

template <typename T, typename State, int kSize>
__global__ void __launch_bounds__(kThreads)
    DeltaRecurrenceKernel(const INFINI_OPS_GRID_CONSTANT DeltaRule task) {
  const StateRows rows(task, blockIdx.x, kRows * blockDim.y);
  const int first = rows.first_value + kRows * threadIdx.y;
  // Teams past the last row stay for the sums, with nothing to do.
  const auto size_of = [&](int row) {
    return first + row < task.value_size ? task.key_size : 0;
  };
  AwaitEarlierKernels();
  const Request request = task.requests[rows.request_index];
  if (request.is_skipped) return;
  const auto load_token = [&](int64_t t) {
    Token<T, kSize> token;
    token.query.Load(task.q, task.key_size, request.batch, t, rows.key_head);
    token.key.Load(task.k, task.key_size, request.batch, t, rows.key_head);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      token.values[row] = *task.v.AddressOf<T>(
          request.batch, t, rows.head, Min(first + row, task.value_size - 1));
    }
    token.g = task.g(request.batch, t, rows.head);
    token.beta = task.beta(request.batch, t, rows.head);
    return token;
  };

  Channels<State, kSize> stored[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    stored[row].Load(task.pool, request.resumes ? size_of(row) : 0,
                     request.source, rows.head, first + row);
  }
  Token<T, kSize> next;
  if (request.length > 0) next = load_token(request.first);
  Channels<float, kSize> state[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row)
    state[row] = stored[row].template As<float>();

  const int64_t end = request.first + request.length;
#pragma unroll 1
  for (int64_t t = request.first; t < end; ++t) {
    const Token<T, kSize> token = next;
    if (t + 1 < end) next = load_token(t + 1);
    const Sums<kRows> outputs = Advance(task, token, state);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (threadIdx.x > 0 || size_of(row) == 0) break;
      *task.out.AddressOf<T>(request.batch, t, rows.head, first + row) =
          Narrow<T>(outputs.each[row]);
    }
  }
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    state[row].template As<State>().Store(task.final_states, size_of(row),
                                          request.target, rows.head,
                                          first + row);
  }
}

template <typename T, typename State>
void Recur(const Context& context, const ChunkGatedDeltaRuleArgs& args) {
  const DeltaRule task(args);
  unsigned team = 1;
  while (team * kOwnChannels < args.k.size(3)) team *= 2;
  const unsigned teams = kThreads / team;
  const bool packed = HasPackedRows<kWidePack, T>(args.q) &&
                      HasPackedRows<kWidePack, T>(args.k) &&
                      HasPackedRows<kWidePack, State>(args.initial_state) &&
                      HasPackedRows<kWidePack, State>(FinalStatesOf(args));
  VisitPackSize<kWidePack>(packed, [&](auto size) {
    Launch<DeltaRecurrenceKernel<T, State, size>>(
        context,
        {task.BlocksFor(kRows * teams), {team, teams}, 0, WritesOf(args)},
        task);
  });
}

}  // namespace

void RunDeltaRecurrence(const Context& context,
                        const ChunkGatedDeltaRuleArgs& args) {
  VisitType(FloatTypes{}, args.q.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, args.initial_state.dtype(), [&](auto state) {
      Recur<decltype(type), decltype(state)>(context, args);
    });
  });
}

}  // namespace infini::ops::cuda
