// Nodes that are lent for part of the day take revocable pods inside their window, and give them up after it.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/gangs/events.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/nodes/domains.h"
#include "engine/nodes/node_table.h"
#include "engine/policies/plan.h"
#include "engine/policies/rebalance/strategy.h"
#include "engine/policies/shared/move.h"
#include "model/pod.h"
#include "model/time.h"
#include "model/wishes.h"

namespace muster {
namespace {

constexpr std::string_view kRevocableZoneLabel = "volcano.sh/revocable-zone";

enum class ZoneState : uint8_t { kOpen, kClosesTooSoon, kClosed, kUnknown };

bool IsRevocable(const Wishes& wishes) { return wishes.movable.value_or(wishes.revocable); }

class WindowCheck final : public NodeCheck {
 public:
  WindowCheck(const Domains& zones, std::vector<ZoneState> states, bool revocable)
      : zones_(zones), states_(std::move(states)), revocable_(revocable) {}

  Obstacle Refusal(NodeId node) const override {
    const int zone = zones_.of_node[Index(node)];
    if (zone == Domains::kNone) return {};
    if (!revocable_) return Obstacle::kLentToMovableOnly;
    if (states_[zone] == ZoneState::kUnknown) return Obstacle::kNoTimeWindow;
    if (states_[zone] == ZoneState::kClosesTooSoon) return Obstacle::kOutlastsTimeWindow;
    return states_[zone] == ZoneState::kOpen ? Obstacle::kNone : Obstacle::kOutsideTimeWindow;
  }
  bool HasPreferences() const override { return revocable_; }

  // Borrowed nodes first, which leaves the others to pods that cannot use them.
  int Preference(NodeId node) const override { return zones_.of_node[Index(node)] == Domains::kNone ? 0 : 1; }

 private:
  const Domains& zones_;
  const std::vector<ZoneState> states_;
  const bool revocable_;
};

class TimeWindowsStrategy final : public Strategy {
 public:
  using Strategy::Strategy;

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    if (!settings().time_windows || settings().time_windows->dry_run || Zones().values.empty()) return nullptr;
    const Member* member = cluster_.cache.Find(pod.ref);
    if (member && member->gang && member->gang->queue)
      return std::make_unique<WindowCheck>(Zones(), States(TimeNeeded(*member)), MayBorrow(*member));
    return std::make_unique<WindowCheck>(Zones(), States(pod.wishes ? pod.wishes->max_runtime : std::nullopt),
                                         pod.wishes && IsRevocable(*pod.wishes));
  }

  Time Look() override {
    const std::vector<ZoneState> states = States();
    if (std::exchange(last_states_, states) != states) {
      cluster_.events.CountChange();
      cluster_.events.Raise(Event::kObjects);
    }
    Time next = kNever;
    std::vector<NodeId> elsewhere;
    std::map<uint64_t, std::vector<Member*>> overstaying;  // By their gang's serial.
    ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId node) {
      const int zone = Zones().of_node[Index(node)];
      if (zone == Domains::kNone || states[zone] != ZoneState::kClosed) elsewhere.push_back(node);
      if (zone == Domains::kNone || states[zone] == ZoneState::kUnknown) return;
      const DailyWindow& window = settings().time_windows->zones.at(Zones().values[zone]);
      const Time closes = states[zone] == ZoneState::kClosed ? cluster_.now : window.NextClosing(cluster_.now);
      for (const Allocation* allocation : cluster_.ledger.state(node).allocations) {
        Member* member = MemberOf(*allocation);
        if (!member || !member->ours || !member->bound() || !MayBorrow(*member)) continue;
        // Its notice comes out of the window.
        const Time due = closes == kNever ? kNever : closes - NoticeOf(*member, cluster_.settings);
        if (due <= cluster_.now) overstaying[member->gang->rank.serial].push_back(member);
        if (due > cluster_.now) next = std::min(next, due);
      }
    });
    std::vector<std::vector<Member*>> in_order;
    in_order.reserve(overstaying.size());
    for (auto& [serial, pods] : overstaying) in_order.push_back(std::move(pods));
    std::ranges::stable_sort(in_order, {}, [this](const std::vector<Member*>& pods) {
      return PlaceInOrder(cluster_, settings().time_windows->victims, *pods[0]);
    });
    for (std::vector<Member*>& pods : in_order) {
      // It may have gone with the rest of its job.
      if (pods[0]->bound()) Revoke(std::move(pods), elsewhere);
    }

    for (const auto& [name, window] : settings().time_windows->zones)
      next = std::min(next, window.NextChange(cluster_.now));
    return next;
  }

 private:
  const Domains& Zones() const { return cluster_.ledger.nodes().DomainsOf(kRevocableZoneLabel); }

  bool MayBorrow(const Member& member) const {
    return IsRevocable(member.gang->wishes()) && IsAmong(settings().time_windows->victims, member);
  }

  // What it declares or its queue assumes, and enough for its notice.
  Duration TimeNeeded(const Member& member) const {
    const Gang& gang = *member.gang;
    const bool declares = gang.wishes().max_runtime || gang.queue->default_runtime;
    const Duration notice = NoticeOf(member, cluster_.settings);
    return std::max(declares ? gang.terms.max_runtime.value_or(Duration{0}) : Duration{0},
                    notice > Duration{0} ? notice + Duration{1} : notice);
  }

  // For work that would run for this long.
  std::vector<ZoneState> States(std::optional<Duration> runtime = std::nullopt) const {
    const auto& windows = settings().time_windows->zones;
    std::vector<ZoneState> states;
    for (const std::string& zone : Zones().values) {
      const auto window = windows.find(zone);
      ZoneState& state = states.emplace_back(ZoneState::kUnknown);
      if (window == windows.end()) continue;
      state = window->second.OpenAt(cluster_.now) ? ZoneState::kOpen : ZoneState::kClosed;
      if (state == ZoneState::kOpen && runtime && window->second.NextClosing(cluster_.now) < cluster_.now + *runtime)
        state = ZoneState::kClosesTooSoon;
    }
    return states;
  }

  // A gang that cannot spare these pods goes whole.
  void Revoke(std::vector<Member*> pods, const std::vector<NodeId>& elsewhere) {
    std::ranges::sort(pods, {}, &Member::serial);
    const Gang& gang = *pods[0]->gang;
    const auto revoke = [&](std::vector<Member*> victims, NodeId node) {
      Move move{
          .pods = std::move(victims),
          .reason = "WindowClosed",
          .message = fmt::format("The time window of zone {} has closed", Zones().values[Zones().of_node[Index(node)]]),
          .urgency = Move::Urgency::kDue,
          .dry_run = settings().time_windows->dry_run};
      if (!mover_.Permits(move)) return;
      mover_.FindPlaces(move, &elsewhere);
      mover_.Propose(std::move(move));
    };
    if (std::ssize(pods) < gang.bound && KeepsMinimum(gang, pods)) {
      for (Member* member : pods) revoke({member}, member->allocation.node);
      return;
    }
    revoke(BoundMembersOf(gang), pods[0]->allocation.node);
  }

  std::vector<ZoneState> last_states_;
};

}  // namespace

std::unique_ptr<Strategy> MakeTimeWindowsStrategy(const Strategy::Context& context) {
  return std::make_unique<TimeWindowsStrategy>(context);
}

}  // namespace muster
