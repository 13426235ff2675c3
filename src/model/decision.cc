#include "model/decision.h"

#include <utility>
#include <vector>

namespace muster {

void ShowMark(const MarkForAutoscaler& mark, Node& node) {
  const bool keeps = mark.kept_from != Autoscaler::kNone;
  if (node.guards.by_muster) node.guards = {};
  if (keeps && !node.guards.Against(mark.kept_from)) {
    (mark.kept_from == Autoscaler::kKarpenter ? node.guards.karpenter : node.guards.cluster_autoscaler) = true;
    node.guards.by_muster = true;
  }
  std::vector<Labels::Item> labels = node.labels.Items();
  std::erase_if(labels, [](const Labels::Item& label) { return label.first == kNoRoomLabel; });
  if (mark.no_room) labels.emplace_back(kNoRoomLabel, "true");
  node.labels = Labels(std::move(labels));
}

}  // namespace muster
