#include "native/cpu/ops/moe/sorted_routes.h"

#include <algorithm>
#include <utility>

#include "ops/checks.h"

namespace infini::ops::cpu {

void RequireKnownExperts(const Routes& routes) {
  const std::optional<Tensor>& map = routes.expert_map;
  rules::RequireIndicesWithin("topk_ids", routes.ids, -1,
                              map ? Numel(*map) : routes.experts);
  if (map) rules::RequireIndicesWithin("expert_map", *map, -1, routes.experts);
}

SortedRoutes::SortedRoutes(const Routes& routes) : row_of(routes.count()) {
  const RouteTable table(routes);
  std::vector<int> places(routes.experts);  // Counts, and then the next rows.
  for (int route = 0; route < routes.count(); ++route) {
    const int expert =
        table.ExpertAt(route / routes.choices(), route % routes.choices());
    row_of[route] = expert;
    if (expert >= 0) ++places[expert];
  }
  int count = 0;
  for (int expert = 0; expert < routes.experts; ++expert) {
    if (places[expert] > 0) groups.push_back({expert, count, places[expert]});
    count += std::exchange(places[expert], count);
  }
  route_of.resize(count);
  for (int route = 0; route < routes.count(); ++route) {
    int& row = row_of[route];
    if (row < 0) continue;
    row = places[row]++;
    route_of[row] = route;
  }
  std::sort(groups.begin(), groups.end(), [](const Group& a, const Group& b) {
    return std::pair(a.rows, a.expert) < std::pair(b.rows, b.expert);
  });
}

}  // namespace infini::ops::cpu
