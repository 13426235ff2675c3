#include "engine/policies/scale_down.h"

#include <algorithm>

#include "engine/gangs/booking.h"
#include "engine/gangs/member.h"
#include "engine/nodes/domains.h"

namespace muster {
namespace {

bool IsNeeded(const Cluster& cluster, NodeId node) {
  const auto needs_it = [](const Allocation* allocation) {
    if (allocation->hold) return dynamic_cast<const Booking*>(allocation->hold->owner) == nullptr;
    const Member* member = MemberOf(*allocation);
    return member && member->ours && !member->gang->terms.ended &&
           (member->gang->spec.min_members() > 1 || member->gang->bound > 1 || member->shape().direct_gpus().count > 0);
  };
  // Nobody waits for the nodes of a maintenance window.
  return std::ranges::any_of(cluster.calendar.On(node),
                             [](const Booking* booking) { return booking->spec.has_owners; }) ||
         std::ranges::any_of(cluster.ledger.state(node).allocations, needs_it);
}

bool Shows(const Node& node, const MarkForAutoscaler& mark) {
  return node.labels.Find(kNoRoomLabel).has_value() == mark.no_room &&
         (mark.kept_from == Autoscaler::kNone ? !node.guards.by_muster : node.guards.Against(mark.kept_from));
}

}  // namespace

Plan AutoscalerMarks::Update(const std::set<NodeId>& no_room) {
  const Settings& settings = cluster_.settings;
  std::map<std::string, MarkForAutoscaler> unseen;
  std::set<std::string> marked;
  Plan plan;
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId id) {
    const Node* node = cluster_.ledger.nodes().Get(id);
    if (!node) return;
    const bool in_pool = settings.node_pool.Matches(node->labels);
    if (!in_pool && !marked_in_pool_.contains(node->ref.name)) return;
    if (in_pool && node->guards.by_muster) marked.insert(node->ref.name);
    const bool kept = in_pool && settings.autoscaler != Autoscaler::kNone && IsNeeded(cluster_, id);
    const auto asked = asked_.find(node->ref.name);
    MarkForAutoscaler mark{{}, kept ? settings.autoscaler : Autoscaler::kNone, in_pool && no_room.contains(id)};
    const bool shows = Shows(*node, mark);
    if (shows && asked == asked_.end()) return;
    mark.node = node->ref;
    const bool is_news = asked == asked_.end() || asked->second != mark;
    if (is_news) plan.reports.emplace_back(mark);
    if (is_news || !shows) unseen.emplace(node->ref.name, std::move(mark));
  });
  asked_ = std::move(unseen);
  marked_in_pool_ = std::move(marked);
  return plan;
}

}  // namespace muster
