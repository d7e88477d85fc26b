// The gated delta rule, token by token. A team keeps a few rows of one head's
// state in its registers, and its threads divide the key channels. Memory
// bounds decode, and the latency of each token's sums bounds a prompt.

#include "native/cuda/device/held_pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/recurrent/delta_rule.h"
#include "native/cuda/ops/recurrent/settled.h"

namespace infini::ops::cuda {

namespace {

constexpr int kThreads = 128;
// Of a team. They share the loads and the norms of a query and a key.
constexpr int kRows = 4;
constexpr int kOwnChannels = 8;
constexpr int kWidePack = 4;
constexpr int kMostLanes = kMaxDeltaKeySize / kOwnChannels;
static_assert(kMostLanes <= kWarpSize);

template <int kLaneCount, int kPackSize>
struct TeamOf {
  static constexpr int kLanes = kLaneCount;
  static constexpr int kSize = kPackSize;
  static constexpr int kBlockRows = kRows * kThreads / kLanes;

  static __device__ int Index() { return threadIdx.x / kLanes; }
  static __device__ int Lane() { return threadIdx.x % kLanes; }
};

// A thread's part of a vector of key channels. Those past its end are zeros.
template <typename T, typename Team>
struct Channels {
  static constexpr int kSize = Team::kSize;
  static constexpr int kPacks = kOwnChannels / kSize;

  // Calls `body(pack, its offset in `tensor`, whether it exists)`.
  template <typename Body>
  static __device__ void ForEachPack(const shared::Floats<4>& tensor, int size,
                                     Body body) {
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      const int first = (i * Team::kLanes + Team::Lane()) * kSize;
      body(i, kSize > 1 ? first : first * tensor.strides[3], first < size);
    }
  }

  __device__ void Load(const shared::Floats<4>& tensor, const T* vector,
                       int size) {
    ForEachPack(tensor, size, [&](int i, int64_t offset, bool exists) {
      packs[i] = HeldPack<T, kSize>::LoadIf(exists, vector + offset);
    });
  }

  static __device__ void Store(const float (&values)[kOwnChannels],
                               const shared::Floats<4>& tensor, T* vector,
                               int size) {
    ForEachPack(tensor, size, [&](int i, int64_t offset, bool exists) {
      const auto value = [&](int j) { return values[i * kSize + j]; };
      if (exists) StoreGlobal(PackOf<T, kSize>(value), vector + offset);
    });
  }

  __device__ float operator[](int i) const {
    return packs[i / kSize][i % kSize];
  }

  HeldPack<T, kSize> packs[kPacks];
};

// This thread's share of it.
template <typename A, typename B>
__device__ float Dot(const A& a, const B& b) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kOwnChannels; ++i) sum += a[i] * b[i];
  return sum;
}

template <int kCount>
struct Sums {
  __device__ Sums operator+(Sums other) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) other.each[i] += each[i];
    return other;
  }

  __device__ Sums Over(int lanes) const {
    return ReduceLanes(*this, lanes, Plus());
  }

  float each[kCount];
};

template <typename T, typename Team>
struct Token {
  Channels<T, Team> query;
  Channels<T, Team> key;
  HeldPack<T, 1> values[kRows];
  float g;
  float beta;
};

// Walks through a request's tokens.
template <typename T, typename Team>
class TokenReader {
 public:
  TokenReader() = default;
  __device__ TokenReader(const DeltaRule& task, const Request& request,
                         const StateRows& rows, int first_value)
      : query_(task.q.AddressOf<T>(request.batch, request.first, rows.key_head,
                                   0)),
        key_(task.k.AddressOf<T>(request.batch, request.first, rows.key_head,
                                 0)),
        values_(task.v.AddressOf<T>(request.batch, request.first, rows.head,
                                    first_value)),
        g_(task.g.OffsetOf(request.batch, request.first, rows.head)),
        beta_(task.beta.OffsetOf(request.batch, request.first, rows.head)) {}

  __device__ void Prefetch(const DeltaRule& task, int own_rows) const {
    Channels<T, Team>::ForEachPack(task.q, task.key_size,
                                   [&](int, int64_t offset, bool exists) {
                                     if (Team::kSize == 1 || !exists) return;
                                     PrefetchLine(query_ + offset);
                                     PrefetchLine(key_ + offset);
                                   });
    if (own_rows > 0) PrefetchLine(values_);
  }

  __device__ Token<T, Team> Next(const DeltaRule& task, int own_rows) {
    Token<T, Team> token;
    token.query.Load(task.q, query_, task.key_size);
    token.key.Load(task.k, key_, task.key_size);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      token.values[row] = HeldPack<T, 1>::LoadIf(
          row < own_rows, values_ + row * task.v.strides[3]);
    }
    token.g = task.g.elements.AtOffset(g_);
    token.beta = task.beta.elements.AtOffset(beta_);
    query_ += task.q.strides[1];
    key_ += task.k.strides[1];
    values_ += task.v.strides[1];
    g_ += task.g.strides[1];
    beta_ += task.beta.strides[1];
    return token;
  }

 private:
  const T* query_;
  const T* key_;
  const T* values_;
  int64_t g_;
  int64_t beta_;
};

// Gives the token's outputs.
template <typename T, typename Team>
__device__ Sums<kRows> Advance(const DeltaRule& task,
                               const Token<T, Team>& token,
                               float (&state)[kRows][kOwnChannels]) {
  Sums<kRows + 2> dots;
#pragma unroll
  for (int row = 0; row < kRows; ++row)
    dots.each[row] = Dot(state[row], token.key);
  dots.each[kRows] = Dot(token.key, token.key);
  dots.each[kRows + 1] = Dot(token.query, token.query);
  const float decay = expf(token.g);
  dots = dots.Over(Team::kLanes);
  const auto inverse_norm = [&](float squares) {
    return task.normalizes ? rsqrtf(squares + kL2NormEps) : 1;
  };
  const float key_scale = inverse_norm(dots.each[kRows]);
  const float query_scale =
      inverse_norm(dots.each[kRows + 1]) * task.query_scale;

  Sums<kRows> outputs;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const float error =
        token.values[row][0] - decay * key_scale * dots.each[row];
    const float update = token.beta * key_scale * error;
#pragma unroll
    for (int i = 0; i < kOwnChannels; ++i)
      state[row][i] = decay * state[row][i] + update * token.key[i];
    outputs.each[row] = Dot(state[row], token.query) * query_scale;
  }
  return outputs.Over(Team::kLanes);
}

template <typename T, typename State, typename Team>
__global__ void __launch_bounds__(kThreads)
    DeltaRecurrenceKernel(const INFINI_OPS_GRID_CONSTANT DeltaRule task,
                          bool has_settled_states) {
  using Stored = Channels<State, Team>;
  const StateRows rows(task, blockIdx.x, Team::kBlockRows);
  const int first = rows.first_value + kRows * Team::Index();
  // Teams past the last row stay for the sums, with nothing to do.
  const int own_rows = task.value_size - first;
  Request request;
  Stored stored[kRows];
  TokenReader<T, Team> tokens;
  ReadAroundAwait(has_settled_states, [&] {
    request = task.requests[rows.request_index];
    const State* const source =
        task.pool.AddressOf<State>(request.source, rows.head, first, 0);
    const int read_rows = request.resumes && !request.is_skipped ? own_rows : 0;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      stored[row].Load(task.pool, source + row * task.pool.strides[2],
                       row < read_rows ? task.key_size : 0);
    }
    tokens = {task, request, rows, first};
    if (request.length > 0) tokens.Prefetch(task, own_rows);
  });
  if (request.is_skipped) return;

  Token<T, Team> next;
  if (request.length > 0) next = tokens.Next(task, own_rows);
  T* out =
      task.out.AddressOf<T>(request.batch, request.first, rows.head, first);
  State* const target =
      task.final_states.AddressOf<State>(request.target, rows.head, first, 0);
  float state[kRows][kOwnChannels];
#pragma unroll
  for (int i = 0; i < kRows * kOwnChannels; ++i)
    state[i / kOwnChannels][i % kOwnChannels] =
        stored[i / kOwnChannels][i % kOwnChannels];

#pragma unroll 1
  for (int64_t left = request.length; left > 0; --left) {
    const Token<T, Team> token = next;
    if (left > 1) next = tokens.Next(task, own_rows);
    const Sums<kRows> outputs = Advance(task, token, state);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (Team::Lane() == 0 && row < own_rows)
        out[row * task.out.strides[3]] = Narrow<T>(outputs.each[row]);
    }
    out += task.out.strides[1];
  }
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    Stored::Store(state[row], task.final_states,
                  target + row * task.final_states.strides[2],
                  row < own_rows ? task.key_size : 0);
  }
}

template <typename T, typename State>
void Recur(const Context& context, const ChunkGatedDeltaRuleArgs& args) {
  const DeltaRule task(args);
  const bool packed = HasPackedRows<kWidePack, T>(args.q) &&
                      HasPackedRows<kWidePack, T>(args.k) &&
                      HasPackedRows<kWidePack, State>(args.initial_state) &&
                      HasPackedRows<kWidePack, State>(FinalStatesOf(args));
  const auto launch = [&](auto team) {
    Launch<DeltaRecurrenceKernel<T, State, decltype(team)>>(
        context, {task.BlocksFor(team.kBlockRows), kThreads, 0, WritesOf(args)},
        task,
        HasSettledRequests(context, args) &&
            IsSettled(context, args.initial_state));
  };
  if (!packed) return launch(TeamOf<kMostLanes, 1>());
  if (task.key_size > kMaxDeltaKeySize / 2)
    return launch(TeamOf<kMostLanes, kWidePack>());
  launch(TeamOf<kMostLanes / 2, kWidePack>());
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
