#include "engine/gangs/booking.h"

#include <algorithm>
#include <utility>

namespace muster {

ShapeRef ClaimedShapeOf(Ledger& ledger, Demands demands) {
  const int64_t milli = std::min(demands.requests.Get(kGpu), kMaxAmount / kWholeGpu) * kWholeGpu;
  demands.requests.Erase(kGpu);
  return ledger.shapes().Intern(std::move(demands), {.least_milli = milli, .most_milli = milli, .any = true});
}

ShapeRef BookedShapeOn(Ledger& ledger, NodeId node, Demands demands) {
  const bool claimed =
      ServesOnlyClaims(ledger.state(node)) && demands.requests.Get(kGpu) > 0 && demands.gpu_class.empty();
  return claimed ? ClaimedShapeOf(ledger, std::move(demands)) : ledger.shapes().Intern(std::move(demands));
}

}  // namespace muster
