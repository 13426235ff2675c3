#include "engine/facts.h"

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "engine/base/work_meter.h"
#include "engine/devices/devices.h"
#include "engine/devices/gpu_classes.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/run_time.h"
#include "engine/nodes/node_traits.h"
#include "engine/nodes/topology.h"
#include "engine/policies/reservations/reservations.h"
#include "engine/quota/queue_specs.h"

namespace muster {

void Facts::Take(Object&& object, bool present) {
  if (!std::holds_alternative<Pod>(object) && !std::holds_alternative<Node>(object) &&
      !std::holds_alternative<Group>(object)) {
    if (present ? cluster_.constraints.Set(object) : cluster_.constraints.Forget(object)) Raise(Event::kObjects);
    OfferToDevices(object, present);
  }
  std::visit([&](auto& value) { Absorb(std::move(value), present); }, object);
}

void Facts::OfferToDevices(const Object& object, bool present) {
  Devices& devices = cluster_.ledger.devices();
  const auto* claim = std::get_if<ResourceClaim>(&object);
  const bool had_devices = claim && devices.claims().StoredAllocation(claim->ref);
  if (!(present ? devices.Set(object) : devices.Forget(object))) {
    if (claim) cluster_.cache.claim_users().ClaimChanged(claim->ref);
    return;
  }
  cluster_.events.CountChange();
  // A claim concerns other pods than its own only if it may have given devices back.
  if (!claim || had_devices) Raise(Event::kObjects);
  if (claim) cluster_.cache.claim_users().ClaimChanged(claim->ref);
  templates_changed_ |= std::holds_alternative<ClaimTemplate>(object);
}

void Facts::Configure(Settings settings) {
  cluster_.settings = std::move(settings);
  cluster_.placer.topology().SettingsChanged();
  cluster_.placer.packing().SettingsChanged();
  cluster_.ledger.Reconsider();
  cluster_.cache.Reassign();
  Upheave();
}

void Facts::CatchUp() {
  cluster_.rejections.Tick(cluster_.now);
  const bool devices_changed = cluster_.ledger.RefreshDevices();
  if (std::exchange(templates_changed_, false) || devices_changed) {
    cluster_.cache.claim_users().DevicesChanged();
    // The shapes of their late members have claims in them too.
    for (Gang& gang : cluster_.cache.gangs()) {
      if (gang.wait && !gang.wait->late.empty()) cluster_.cache.Touch(gang);
    }
  }
  // A new leader has every selector to evaluate, and had better know all its gangs before it serves any.
  const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide * (cluster_.resumed ? 1 : 16));
  cluster_.cache.ReadClaims();
}

void Facts::Absorb(History&& history, bool present) {
  if (!present || cluster_.now != Time{} || history.ref.name != HistoryNameFor(cluster_.settings)) return;
  cluster_.history.Restore(history);
}

void Facts::Absorb(NodeRequestRecord&& record, bool present) {
  const std::string path = record.ref.Path();
  cluster_.node_requests.records.erase(path);
  if (present && !record.request.empty()) cluster_.node_requests.records.emplace(path, std::move(record));
}

void Facts::Absorb(NodeRequestAnswer&& answer, bool present) {
  const std::string name = answer.ref.name;
  ++cluster_.node_requests.answers_seen;
  cluster_.node_requests.answers.erase(name);
  if (present) cluster_.node_requests.answers.emplace(name, std::move(answer));
}

void Facts::Absorb(Pod&& pod, bool present) {
  if (present && pod.rejected_by_kubelet) {
    const Member* known = cluster_.cache.Find(pod.ref);
    if (!known || !known->pod.rejected_by_kubelet)
      cluster_.rejections.Note(pod, /*just_now=*/known && cluster_.resumed);
  }
  present ? cluster_.cache.SetPod(std::move(pod)) : cluster_.cache.RemovePod(pod.ref);
}

void Facts::Absorb(Node&& node, bool present) {
  const std::string name = node.ref.name;
  const NodeId id = cluster_.ledger.NodeNamed(name);
  cluster_.node_requests.marked_nodes.erase(name);
  if (present && (node.guards.by_muster || node.labels.Find(kNoRoomLabel)))
    cluster_.node_requests.marked_nodes.insert(name);
  // Pods that terminate on an unreachable node take no quota.
  if (IsUnreachable(present ? &node : nullptr) != IsUnreachable(cluster_.ledger.nodes().Get(id))) {
    for (const Allocation* allocation : cluster_.ledger.state(id).allocations) {
      const Member* member = MemberOf(*allocation);
      if (member && member->gang && member->leaving()) cluster_.cache.Touch(*member->gang);
    }
    cluster_.events.CountChange();
  }
  cluster_.ledger.SetNode(name, present ? std::optional(std::move(node)) : std::nullopt);
}

void Facts::Absorb(GpuNode&& inventory, bool present) {
  const std::string name = inventory.ref.name;
  cluster_.ledger.SetInventory(name, present ? std::optional(std::move(inventory)) : std::nullopt);
}

void Facts::Absorb(ResourceClass&& gpu_class, bool present) {
  GpuClasses& classes = cluster_.definitions.gpu_classes;
  present ? classes.Set(std::move(gpu_class)) : classes.Remove(gpu_class.ref.name);
  Upheave();
}

void Facts::Absorb(HyperNode&& part, bool present) {
  Topology& topology = cluster_.placer.topology();
  if (present ? topology.Set(std::move(part)) : topology.Remove(part.ref.name)) Upheave();
}

void Facts::Absorb(Group&& group, bool present) {
  present ? cluster_.cache.SetGroup(std::move(group)) : cluster_.cache.RemoveGroup(group.ref);
}

void Facts::Absorb(Queue&& queue, bool present) {
  QueueSpecs& specs = cluster_.ledger.queues().specs();
  if (present ? specs.Set(std::move(queue)) : specs.Remove(queue.ref)) Upheave();
}

void Facts::Absorb(Reservation&& reservation, bool present) {
  present ? SetReservation(cluster_, std::move(reservation), apply_)
          : RemoveReservation(cluster_, reservation.ref, apply_);
}

void Facts::Absorb(DisruptionBudget&& budget, bool present) {
  present ? cluster_.eviction_limits.SetBudget(std::move(budget)) : cluster_.eviction_limits.RemoveBudget(budget.ref);
  Raise(Event::kBudgets);
}

void Facts::Absorb(PriorityClass&& priority_class, bool present) {
  std::map<std::string, PriorityClass>& classes = cluster_.definitions.priority_classes;
  classes.erase(priority_class.ref.name);
  if (present) classes.emplace(priority_class.ref.name, priority_class);
  Upheave();
}

void Facts::Absorb(Namespace&& ns, bool present) {
  std::map<std::string, std::string>& queues = cluster_.definitions.namespace_queues;
  const std::string queue = present ? ns.default_queue : "";
  if (std::exchange(queues[ns.ref.name], queue) != queue) Upheave();
  if (queue.empty()) queues.erase(ns.ref.name);
}

void Facts::Raise(Event event) {
  cluster_.events.CountChange();
  cluster_.events.Raise(event);
}

void Facts::Upheave() {
  cluster_.events.CountChange();
  upheaval_ = true;
}

}  // namespace muster
