#include "engine/policies/shared/forecast.h"

#include <algorithm>

#include "engine/gangs/run_time.h"
#include "engine/ledger/allocation.h"
#include "engine/placement/victim_search.h"

namespace muster {
namespace {

class WorkThatEnds final : public VictimPolicy {
 public:
  explicit WorkThatEnds(const Cluster& cluster) : cluster_(cluster), now_(cluster.now) {}

  void ListVictims(Allocation& allocation, const Add& add) override {
    const Member* member = MemberOf(allocation);
    if (!member || !member->placed) return;
    if (member->Draining(now_)) return add({.key = member->serial, .allocations = {&allocation}});
    // Others' pods with no GPU are daemons and services, and a reservation takes back what its users leave.
    if (member->draws_on_reservation || (!member->ours && !member->shape().uses_devices)) return;
    const Time end = member->ours ? std::max(ExpectedEnd(cluster_, *member), now_) : kNever + Duration{1};
    // The number of pods counts before their size.
    add({.price = {end.time_since_epoch().count(), 1 + static_cast<double>(member->shape().gpu_milli) / 1e6},
         .key = member->serial,
         .allocations = {&allocation}});
  }

 private:
  const Cluster& cluster_;
  Time now_;
};

}  // namespace

std::optional<Forecast> Forecaster::Place(const GroupRequest& group, VictimProgress* progress) {
  constexpr size_t kMostMemos = 32;
  if (!cluster_.placer.FitsEmptyCluster(group)) return std::nullopt;
  const std::vector<PodRequest> pods = group.AllPods();
  const bool remembers = !pods.empty() && CountShapes(pods).size() == 1 && !cluster_.placer.Constrained(pods);
  // Guesses change as work goes on running.
  const bool outdated = !cluster_.history.empty() && cluster_.now >= memos_since_ + std::chrono::minutes(15);
  if (memos_.size() > kMostMemos || outdated) {
    memos_.clear();
    memos_since_ = cluster_.now;
  }

  WorkThatEnds policy(cluster_);
  VictimSearch search(cluster_.placer, policy, remembers ? &memos_[pods[0].allocation->shape.get()] : nullptr);
  if (!search.Solve(group, progress)) return std::nullopt;
  Forecast forecast{cluster_.now};
  for (const Victim* victim : search.Chosen()) {
    if (victim->price == Price{}) continue;
    if (const Time end{Duration(victim->price.rank)}; end < kNever) forecast.free_at = std::max(forecast.free_at, end);
    forecast.in_the_way.push_back(MemberOf(*victim->allocations[0]));
  }
  return forecast;
}

}  // namespace muster
