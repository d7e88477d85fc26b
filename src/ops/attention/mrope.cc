#include "infini/ops/operators/mrope.h"

#include "ops/attention/rotary_rules.h"

namespace infini::ops::rules {

namespace {

void CheckHeads(const char* name, const Tensor& heads, const MropeArgs& args) {
  RequireDtype(name, heads, args.q.dtype());
  RequireRank(name, heads, 2);
  Require(heads.size(0) == args.q.size(0) && Extent(heads, 1) % args.head == 0,
          "`", name, "` must have ", args.q.size(0),
          " rows of whole heads of size ", args.head, ", got shape ",
          heads.shape());
}

}  // namespace

void Check(const MropeArgs& args) {
  Require(args.rot > 0 && args.rot % 2 == 0 && args.rot <= args.head,
          "`rot` must be even, positive and at most `head`, ", args.head,
          ", got ", args.rot);
  Require(Min(args.st, Min(args.sh, args.sw)) >= 0 &&
              int64_t{args.st} + args.sh + args.sw == args.rot / 2,
          "`st`, `sh` and `sw` must divide the ", args.rot / 2,
          " pairs among them, got ", args.st, ", ", args.sh, " and ", args.sw);
  RequireDtype("q", args.q, FloatTypes{});
  CheckHeads("q", args.q, args);
  CheckHeads("k", args.k, args);
  RequireLike("qo", args.qo, args.q);
  RequireLike("ko", args.ko, args.k);
  CheckTurnedRows("qo", args.qo);
  CheckTurnedRows("ko", args.ko);
  RequireDtype("cos", args.cos, FloatTypes{});
  RequireRank("cos", args.cos, 2);
  RequireShape("cos", args.cos,
               {args.cos.size(0), static_cast<size_t>(args.rot / 2)});
  RequireLike("sin", args.sin, args.cos);
  RequireDtype("p", args.p, IndexTypes{});
  const size_t tokens = args.q.size(0);
  if (args.p.ndim() == 1) return RequireShape("p", args.p, {tokens});
  RequireShape("p", args.p, {3, tokens});
}

}  // namespace infini::ops::rules
