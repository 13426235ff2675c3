// Reports pods none of whose GPUs has done any work for a set time, and may evict them for work that waits.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/member.h"
#include "engine/policies/rebalance/strategy.h"
#include "engine/policies/shared/gpu_reports.h"
#include "engine/policies/shared/in_the_way.h"
#include "engine/policies/shared/move.h"
#include "model/gpu.h"
#include "model/pod.h"
#include "model/rescheduling.h"
#include "model/time.h"

namespace muster {
namespace {

class IdleGpusStrategy final : public Strategy {
 public:
  using Strategy::Strategy;

  Time Look() override {
    const Rescheduling::IdleGpus& idle = *settings().idle_gpus;
    const std::string message = fmt::format("It has not used its GPUs for {}", FormatDuration(idle.after));
    std::map<uint64_t, std::vector<Member*>> evictable;  // By their gang's serial.
    for (const auto& [node, report] : gpus_.all()) {
      for (Member* member : IdlePodsOn(report, cluster_.now - idle.after)) {
        mover_.TellOnce({member->pod.ref, true, "GpuIdle", message});
        if (idle.evict && IsMovable(*member) && IsAmong(idle.victims, *member))
          evictable[member->gang->rank.serial].push_back(member);
      }
    }
    std::vector<Dispensable> candidates;
    const auto may_go = [this](const Dispensable& pods) {
      return mover_.Permits({.pods = pods, .urgency = Move::Urgency::kWanted});
    };
    for (auto& [serial, pods] : evictable) {
      const std::vector<Dispensable> spares = EachAlone(SparesAmong(pods));
      const size_t before = candidates.size();
      std::ranges::copy_if(spares, std::back_inserter(candidates), may_go);
      if (spares.size() == pods.size() && candidates.size() > before) continue;
      // The whole gang is one candidate, in place of its spare members.
      if (Dispensable whole = WithHelpers(std::move(pods)); may_go(whole)) {
        candidates.resize(before);
        candidates.push_back(std::move(whole));
      }
    }
    std::ranges::stable_sort(candidates, {},
                             [&](const Dispensable& pods) { return PlaceInOrder(cluster_, idle.victims, *pods[0]); });

    if (candidates.empty()) return kNever;
    for (Gang* waiting : StillWaiting(cluster_, unplaced_gangs_())) {
      if (cluster_.work.exhausted()) break;
      // The gangs have to be synced before another can be served.
      if (ReclaimFor(*waiting, candidates, message)) return cluster_.now + std::chrono::seconds(1);
    }
    return kNever;
  }

 private:
  bool ReclaimFor(Gang& waiting, const std::vector<Dispensable>& candidates, const std::string& message) {
    // What was itself evicted for idling would only idle again, and take the next such pod's place in turn.
    if (waiting.terms.idled) return false;
    std::optional<Clearance> clearance = FindInTheWay(cluster_, waiting, candidates);
    if (!clearance) return false;
    const bool dry_run = settings().idle_gpus->dry_run;
    Move move{.reason = "IdleGpuReclaimed",
              .message = fmt::format("{}, and {} waits", message, waiting.Title()),
              .urgency = Move::Urgency::kWanted,
              .dry_run = dry_run,
              .keeps_place = false,
              .hold = std::move(clearance->hold)};
    for (const Dispensable* pods : clearance->chosen) move.pods.insert(move.pods.end(), pods->begin(), pods->end());
    const std::vector<Member*> evicted = move.pods;
    if (!mover_.Propose(std::move(move)) || dry_run) return false;
    for (const Member* member : evicted) {
      if (!member->pod.controller_uid.empty()) cluster_.history.SetMark(Mark::kIdled, member->pod.controller_uid, true);
    }
    return true;
  }
  std::vector<Member*> IdlePodsOn(const GpuReports::Report& report, Time since) const {
    const auto idle = [since](const Gpu& gpu) {
      return gpu.idle_since &&
             *gpu.idle_since <= std::chrono::floor<std::chrono::seconds>(since).time_since_epoch().count();
    };
    std::vector<Member*> pods;
    if (std::ranges::none_of(report.said.gpus, idle) || !gpus_.Fresh(report.said.ref.name)) return pods;
    const std::vector<GpuReports::Use> uses = gpus_.UsesOn(report);
    for (const GpuReports::Use& use : uses) {
      const Pod& pod = use.member->pod;
      if (pod.phase != PodPhase::kRunning || pod.scheduled.value_or(pod.created) > since) continue;
      const auto works = [&](const GpuReports::Use& other) { return other.member == use.member && !idle(*other.gpu); };
      if (std::ranges::none_of(uses, works) && (pods.empty() || pods.back() != use.member)) pods.push_back(use.member);
    }
    return pods;
  }

  // As many as their gang can do without, the last first.
  static std::vector<Member*> SparesAmong(const std::vector<Member*>& idle) {
    const Gang& gang = *idle[0]->gang;
    std::vector<Member*> spares;
    Tally tally = Tally::OfCounted(gang.spec, gang.members);
    for (Member* member : gang.members | std::views::reverse) {
      if (std::ranges::count(idle, member) == 0 || !tally.CanSpare({&member, 1})) continue;
      tally.Add(*member, -1);
      spares.push_back(member);
    }
    return spares;
  }

  // A gang whose every GPU is idle goes with its launchers and the like.
  static std::vector<Member*> WithHelpers(std::vector<Member*> idle) {
    std::vector<Member*> whole = BoundMembersOf(*idle[0]->gang);
    const auto with_gpus =
        std::ranges::count_if(whole, [](const Member* member) { return member->shape().uses_devices; });
    return with_gpus == std::ssize(idle) ? whole : idle;
  }
};

}  // namespace

std::unique_ptr<Strategy> MakeIdleGpusStrategy(const Strategy::Context& context) {
  return std::make_unique<IdleGpusStrategy>(context);
}

}  // namespace muster
