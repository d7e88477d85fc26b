#ifndef INFINI_OPS_NATIVE_CPU_OPS_MOE_SORTED_ROUTES_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MOE_SORTED_ROUTES_H_

#include <vector>

#include "ops/moe/experts.h"

namespace infini::ops::cpu {

// Refuses ids, and entries of the map, that are neither an expert nor -1.
void RequireKnownExperts(const Routes& routes);

// The routes that are not skipped, as rows of a matrix in which each expert's
// lie together.
struct SortedRoutes {
  struct Group {
    int expert;
    int first_row;
    int rows;
  };

  explicit SortedRoutes(const Routes& routes);

  int64_t rows() const { return static_cast<int64_t>(route_of.size()); }

  std::vector<Group> groups;  // The smallest first, as `ParallelFor` wants.
  std::vector<int> route_of;  // By row.
  std::vector<int> row_of;    // By route: -1 if it is skipped.
};

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MOE_SORTED_ROUTES_H_
