// What takes each rack, from now on: running jobs, holds and the calendar.

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/explain/dashboard_views.h"
#include "engine/explain/gpu_count.h"
#include "engine/explain/inspector.h"
#include "engine/explain/node_status.h"
#include "engine/explain/start_forecast.h"
#include "engine/explain/wording.h"
#include "engine/gangs/cluster.h"
#include "engine/nodes/domains.h"

namespace muster {
namespace {

class TimelineBuilder {
 public:
  explicit TimelineBuilder(Cluster& cluster) : cluster_(cluster), racks_(cluster.ledger.nodes().size()) {
    ForEachNode(nullptr, racks_.size(), [&](NodeId id) {
      const Node* node = cluster.ledger.nodes().Get(id);
      if (node && cluster.settings.node_pool.Matches(node->labels)) racks_[Index(id)] = RackOf(*node, cluster.settings);
    });
  }

  void AddGang(const Gang& gang) {
    if (std::ranges::none_of(gang.members, &Member::placed) || !gang.members[0]->ours) return;
    Interval time{kNever, Time{}};
    bool declared = true;
    bool overdue = false;
    for (const Member* member : gang.members) {
      if (!member->placed) continue;
      const std::optional<Inspector::Ends> ends = EndsOf(cluster_, gang, member);
      const Time promised = member->since == kNever ? kNever : gang.DeclaredEnd(*member);
      const Time end = std::min(ends ? ends->likely : kNever, member->pod.deletion);
      time = {std::min({time.start, member->since, cluster_.now}), std::max(time.end, end)};
      declared &= end == promised;
      overdue |= promised < cluster_.now;
      Take(member->allocation);
    }
    Emit({.title = gang.Title(),
          .queue = gang.queue ? gang.queue->name : "",
          .note = gang.bound == 0      ? "terminating"
                  : overdue            ? "overdue"
                  : time.end == kNever ? "unknown"
                  : declared           ? "declared"
                                       : "learnt",
          .times = {time}});
  }

  // Nothing says when those of other schedulers will end, but they take GPUs.
  void AddForeignPods(NodeId node) {
    for (const Allocation* allocation : cluster_.ledger.state(node).allocations) {
      const Member* member = MemberOf(*allocation);
      if (!member || member->ours || allocation->shape->gpu_milli == 0) continue;
      Take(*allocation);
      Emit({.title = "pod " + member->pod.ref.Path(),
            .note = "unknown",
            .times = {{member->pod.scheduled.value_or(member->pod.created), kNever}}});
    }
  }

  void AddHold(const Hold& hold) {
    if (hold.label == Hold::Label::kReservation) return;
    for (const Placeholder& place : hold.places) Take(place.allocation);
    Emit({.kind = TimelineRow::Kind::kHold,
          .title = hold.owner->Title(),
          .queue = hold.queue ? hold.queue->name : "",
          .note = LabelOf(hold),
          .times = {{std::max(hold.since, hold.interval.start), std::min(hold.expires, hold.interval.end)}}});
  }

  void AddBooking(const Booking& booking, Time horizon) {
    const Reservation& spec = booking.spec;
    TimelineRow row{
        .kind = spec.nodes && !spec.has_owners ? TimelineRow::Kind::kMaintenance : TimelineRow::Kind::kReservation,
        .title = booking.Title(),
        .queue = booking.queue ? booking.queue->name : "",
        .note = std::array{"pending", "booked", "active", "expired"}.at(Index(spec.status.phase)),
        .problem = spec.status.message};
    for (std::optional<Interval> time = WindowAfter(spec, cluster_.now);
         time && (row.times.empty() || time->start < horizon);
         time = time->end < kNever ? WindowAfter(spec, time->end) : std::nullopt)
      row.times.push_back({time->start == Time{} ? spec.created : time->start, time->end});
    if (row.times.empty()) return;
    for (const Booking::Place& place : booking.places) {
      if (place.node) Take({.pod = &no_pod_, .shape = place.shapes[0], .node = *place.node});
    }
    // One that has found no node is still what somebody is looking for.
    if (taken_.empty()) taken_[""];
    Emit(row);
  }

  std::vector<TimelineRow> Rows() && { return std::move(rows_); }

 private:
  struct Taken {
    GpuCount count;
    std::vector<NodeId> nodes;
  };

  void Take(const Allocation& allocation) {
    const std::optional<std::string>& rack = racks_[Index(allocation.node)];
    if (!rack) return;
    Taken& taken = taken_[*rack];
    taken.count.Add(cluster_.ledger, allocation);
    taken.nodes.push_back(allocation.node);
  }

  // A row like this for each rack that something has been taken of.
  void Emit(const TimelineRow& like) {
    for (auto& [rack, taken] : std::exchange(taken_, {})) {
      TimelineRow& row = rows_.emplace_back(like);
      row.domain = rack;
      row.gpus = taken.count.gpus();
      SortUnique(taken.nodes);
      for (const NodeId node : taken.nodes) row.nodes.push_back(cluster_.ledger.nodes().name(node));
    }
  }

  Cluster& cluster_;
  const Pod no_pod_;
  std::vector<std::optional<std::string>> racks_;  // By node. Unset for one that is gone, or of another pool.
  std::map<std::string, Taken> taken_;
  std::vector<TimelineRow> rows_;
};

}  // namespace

std::vector<TimelineRow> Inspector::Timeline(Duration ahead) const {
  TimelineBuilder builder(cluster_);
  for (const Gang& gang : cluster_.cache.gangs()) builder.AddGang(gang);
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId node) { builder.AddForeignPods(node); });
  for (const Hold& hold : cluster_.ledger.holds().all()) builder.AddHold(hold);
  for (const auto& [path, booking] : cluster_.calendar.all()) builder.AddBooking(booking, cluster_.now + ahead);
  return std::move(builder).Rows();
}

}  // namespace muster
