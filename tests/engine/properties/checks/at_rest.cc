#include "tests/engine/properties/checks/at_rest.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/time_rules.h"
#include "tests/engine/properties/world/describe.h"

namespace muster::properties {
namespace {

void CheckWaitingPods(const ClusterState& state, Journal& journal) {
  for (const Pod* pod : state.All<Pod>()) {
    if (!IsOurs(*pod) || !pod->node_name.empty()) continue;
    if (pod->waiting_message.empty()) journal.Fail("5 no reason", pod->ref.name + " waits");
    if (pod->waiting_message.find(pod->problem) == std::string::npos)
      journal.Fail("7 does not say so", fmt::format("{} waits: {}", pod->ref.name, pod->waiting_message));
    if (!pod->nominated_node.empty()) journal.Fail("3 hold never ends", pod->ref.name + " is still nominated");
  }
}

void CheckNoHolds(UnrulyCluster& cluster, Journal& journal) {
  if (cluster.leader().held().count > 0) journal.Fail("3 hold never ends", cluster.leader().held().Text());
  for (const Node* node : cluster.api().state().All<Node>()) {
    if (node->has_held_taint) journal.Fail("3 hold never ends", node->ref.name + " is still tainted");
    if (node->guards.by_muster || node->labels.Find(kNoRoomLabel))
      journal.Fail("3 hold never ends", node->ref.name + " is still marked for the autoscaler");
  }
  for (const NodeRequestRecord* record : cluster.api().state().All<NodeRequestRecord>())
    journal.Fail("3 hold never ends", record->request + " still asks for nodes");
}

void CheckJobs(const ApiServer& api, Journal& journal) {
  const ClusterState& state = api.state();
  for (const Group* job : state.All<Group>()) {
    const std::string gang = job->ref.name.substr(0, job->ref.name.find('-'));
    if (job->lifecycle.requeued || (job->lifecycle.suspended && !api.IsSuspendedForGood(gang)))
      journal.Fail("4 left suspended", gang);
  }
  for (const Place& place : PlacesIn(state)) {
    const Pod& pod = *place.pod;
    if (pod.stop_at != kNever) journal.Fail("4 notice never ends", pod.ref.name);
    if (TimeLimitOf(state, pod) && !HasEnded(state, pod) && !state.Find<DisruptionBudget>(GangOf(pod)))
      journal.Fail("4 time limit not enforced", pod.ref.name + " still runs");
  }
}

// A report is only made when it differs from what is stored, so any reason from a new engine is one that was stale.
void CheckSecondOpinion(UnrulyCluster& cluster, Journal& journal) {
  const ClusterState& state = cluster.api().state();
  Engine engine(cluster.settings());
  for (const Fact& fact : state.List()) engine.Set(*fact.object);
  std::vector<Decision> decisions;
  // Reasons are gathered for up to a second.
  const Time until = cluster.api().now() + std::chrono::seconds(1);
  for (Time now = cluster.api().now(); now <= until; now = std::max(now, engine.NextWake())) {
    std::ranges::move(engine.Decide(now), std::back_inserter(decisions));
  }
  // It gives holds that have run out another try, and its reasons then say so.
  const bool same_reasons = HeldCapacity::Of(engine).count == 0;
  // It has forgotten what queues used in the past, by which priority counts between them.
  const bool same_rights = state.All<Queue>().empty();
  for (const Decision& decision : decisions) {
    const bool preempts = std::ranges::count(StopsIn(decision), "Preempted", &Evict::reason) > 0;
    if (std::holds_alternative<Bind>(decision) || (preempts && same_rights))
      journal.Fail("5 waits for nothing", "a new leader would " + Describe(decision));
  }
  for (const Decision& decision : decisions) {
    const auto* waiting = std::get_if<ReportWaiting>(&decision);
    if (!waiting || !same_reasons) continue;
    journal.Fail("5 stale reason", fmt::format("{} says '{}', and a new leader '{}'", waiting->pod.name,
                                               state.FindPod(waiting->pod)->waiting_message, waiting->message));
  }
}

}  // namespace

void CheckAtRest(UnrulyCluster& cluster, Journal& journal) {
  CheckNoHolds(cluster, journal);
  CheckJobs(cluster.api(), journal);
  CheckWaitingPods(cluster.api().state(), journal);
  if (!journal.failure()) CheckSecondOpinion(cluster, journal);
}

}  // namespace muster::properties
