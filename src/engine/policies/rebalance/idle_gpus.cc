// Reports, and may evict, pods none of whose GPUs has done any work for a set time.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/member.h"
#include "engine/policies/rebalance/strategy.h"
#include "engine/policies/shared/gpu_reports.h"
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
        if (idle.evict && IsMovable(*member)) evictable[member->gang->rank.serial].push_back(member);
      }
    }
    for (auto& [serial, pods] : evictable) {
      mover_.Propose({.pods = WithHelpers(std::move(pods)),
                      .reason = "IdleGpuReclaimed",
                      .message = message,
                      .urgency = Move::Urgency::kDue,
                      .dry_run = idle.dry_run,
                      .keeps_place = false});
    }
    return kNever;
  }

 private:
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

  // A gang whose every GPU is idle goes with its launchers and the like.
  static std::vector<Member*> WithHelpers(std::vector<Member*> idle) {
    std::vector<Member*> whole = idle[0]->gang->members;
    std::erase_if(whole, [](const Member* member) { return !member->bound(); });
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
