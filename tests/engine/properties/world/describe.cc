#include "tests/engine/properties/world/describe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "tests/engine/builders.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

std::string If(bool condition, const std::string& text) { return condition ? ' ' + text : ""; }

std::string IfSet(const std::string& label, std::optional<Duration> duration) {
  return duration ? ' ' + label + FormatDuration(*duration) : "";
}

std::string IfSet(const std::string& label, Time time) { return time == kNever ? "" : ' ' + label + ClockTime(time); }

std::string Words(const Resources& resources) {
  std::string text;
  for (const auto& [name, amount] : resources)
    text += If(name != kMemory && name != kPods, (name == kGpu ? "gpus" : name) + '=' + FormatAmount(name, amount));
  return text;
}

std::string Words(const Relations& relations) {
  std::string text;
  for (const HostPort& port : relations.host_ports) text += fmt::format(" port={}", port.port);
  for (const PodAffinityTerm& term : relations.anti_affinity)
    text += " shuns=" + term.selector->requirements[0].values[0];
  for (const ClaimUse& use : relations.volume_claims) text += " volume=" + use.name;
  for (const ClaimUse& use : relations.device_claims) text += " claim=" + use.name + use.claim_template;
  return text;
}

std::string Words(const Wishes& wishes) {
  return If(!wishes.queue.empty(), "queue=" + wishes.queue + " user=" + wishes.user) +
         If(!wishes.topology.empty(), "one-rack") + IfSet("runtime=", wishes.max_runtime) +
         If(wishes.preemptible == false, "protected") + If(wishes.movable == true, "movable") +
         IfSet("notice=", wishes.notice) + IfSet("saved=", wishes.last_checkpoint.value_or(kNever));
}

std::string Spec(const Pod& pod) {
  const Demands& demands = *pod.demands;
  std::string text = Words(demands.requests);
  text += If(demands.direct_gpus.count > 0,
             fmt::format("direct={}x{}", demands.direct_gpus.count, demands.direct_gpus.milli));
  text += If(demands.gpu_routes.several(), "or-plugin");
  text += If(!demands.node_selector.requirements.empty(), "only-r0") + If(!demands.tolerations.empty(), "tolerant");
  text += If(pod.priority != 0, fmt::format("priority={}", pod.priority)) + If(!pod.may_preempt, "never-preempts");
  if (pod.membership && pod.membership->min_members) text += fmt::format(" min={}", *pod.membership->min_members);
  if (pod.membership) text += If(!pod.membership->role.empty(), "role=" + pod.membership->role);
  for (const auto& [key, value] : pod.labels.Items()) text += If(key != kGangLabel, fmt::format("{}={}", key, value));
  return text + Words(WishesOf(pod)) + Words(RelationsOf(pod)) + If(pod.controller_uid.empty(), "bare") +
         If(!IsOurs(pod), "FOREIGN") + If(!pod.problem.empty(), "not-understood");
}

std::string Words(const Pod& pod) {
  constexpr std::array kPhases = {"pending", "running", "succeeded", "failed"};
  return fmt::format(
      "({}) {}{}{}{}{}{} |{}", pod.ref.uid, kPhases.at(static_cast<size_t>(pod.phase)),
      If(!pod.node_name.empty(), "on " + pod.node_name),
      If(!pod.gpus.empty(), fmt::format("{}", fmt::join(pod.gpus, ","))),
      IfSet("terminating until ", pod.deletion) + IfSet("stop-at=", pod.stop_at) + IfSet("promised=", pod.promised_end),
      If(pod.doomed.has_value(), "doomed"), If(!pod.nominated_node.empty(), "nominated to " + pod.nominated_node),
      Spec(pod));
}

std::string Words(const Node& node) {
  return fmt::format("in {}{}{}{}{}{}", *node.labels.Find(kRackLabel), Words(node.allocatable),
                     If(node.labels.Find(kGpuRouteLabel).has_value(), "direct"), If(node.cordoned, "cordoned"),
                     If(!node.taints.empty(), "tainted"), If(node.has_held_taint, "held"));
}

std::string Words(const GpuNode& inventory) {
  std::string text = fmt::format("has {} GPUs", inventory.gpus.size());
  for (const Gpu& gpu : inventory.gpus) {
    text += If(gpu.health == GpuHealth::kSuspect, "suspect=" + gpu.uuid) +
            If(gpu.health == GpuHealth::kQuarantined, "quarantined=" + gpu.uuid);
  }
  for (const std::string& uuid : inventory.cordoned) text += " cordoned=" + uuid;
  return text;
}

std::string Words(const Lifecycle& job) {
  return fmt::format("size={} requeues={}", job.size, job.requeues) + If(job.suspendable, "suspendable") +
         If(job.failures_left.has_value(), fmt::format("failures-left={}", job.failures_left.value_or(0))) +
         If(job.useless_in_part, "trains") + If(job.managed_by_kueue, "kueue") + If(job.suspended, "SUSPENDED") +
         If(job.requeued, "REQUEUED") + If(job.ended, "ENDED") + If(job.deleting, "DELETING");
}

std::string Words(const std::vector<SubgroupPolicy>& policies, int min_children) {
  std::string text = If(min_children > 0, fmt::format("children>={}", min_children));
  for (const SubgroupPolicy& policy : policies) {
    text += fmt::format(" [{}>={} of {}{}{}{}]", policy.name, policy.min_subgroups, policy.size,
                        If(!policy.topology.empty(), "in one " + policy.topology.required_level),
                        If(policy.exclusive, "exclusive"), Words(policy.children, policy.min_children));
  }
  return text;
}

std::string Words(const Group& group) {
  if (!group.status) return Words(group.lifecycle) + If(group.wishes.may_suspend == false, "may-not-suspend");
  std::string text = fmt::format("min={} phase={}", group.min_members, static_cast<int>(group.status->phase));
  for (const Role& role : group.roles) {
    text += fmt::format(" {}>={}", role.name, role.min_members);
    if (role.late_template) text += " (late:" + Spec(*role.late_template) + ')';
  }
  return text + Words(group.subgroups, group.min_children);
}

std::string Words(const Queue& queue) {
  return fmt::format("parent='{}' weight={} guarantee:{} reserved:{} limit:{}", queue.parent, queue.weight,
                     Words(queue.guarantee), Words(queue.reserved), Words(queue.limit)) +
         If(!queue.per_user_limit.empty(), "each-user:" + Words(queue.per_user_limit)) +
         If(!queue.class_limits.empty(), fmt::format("in-r0={}", queue.class_limits.Get("in-r0"))) +
         IfSet("max-runtime=", queue.max_runtime) + IfSet("default-runtime=", queue.default_runtime) +
         IfSet("max-grace=", queue.max_grace_period) + If(queue.order == QueueOrder::kThroughput, "throughput");
}

std::string Words(const ReservationStatus& status) {
  return fmt::format("phase={} nodes={} users={} {}", static_cast<int>(status.phase), fmt::join(status.nodes, ","),
                     fmt::join(status.users, ","), status.message);
}

std::string Words(const Reservation& reservation) {
  const std::string what = reservation.nodes ? "the whole of " + reservation.nodes->requirements[0].values[0]
                                             : fmt::format("{} x{}", reservation.shapes[0].count,
                                                           Words(reservation.shapes[0].demands->requests));
  return fmt::format("{}{}{}{} from {} to {}, {}", what, If(reservation.has_owners, "for team=x"),
                     If(reservation.preempt, "preempt"), If(reservation.recurrence.has_value(), "daily"),
                     ClockTime(*reservation.start), ClockTime(reservation.expiry), Words(reservation.status));
}

std::string Words(const ResourceClaim& claim) {
  const DeviceRequest& request = claim.requests[0][0];
  std::string text = fmt::format("asks for {}{}", request.count, If(!request.selectors.empty(), "large"));
  for (const AllocatedDevice& device : claim.allocation.value_or(AllocationResult{}).devices)
    text += ' ' + device.id.name;
  return text;
}

std::string Words(const ResourceSlice& slice) {
  return fmt::format("has {} devices, the odd ones large", slice.devices.size());
}

std::string Words(const DisruptionBudget& budget) { return fmt::format("allows {}", budget.disruptions_allowed); }
std::string Words(const VolumeClaim& claim) { return "has volume '" + claim.volume_name + '\''; }
std::string Words(const Volume& volume) { return "has claim '" + volume.claim.name + '\''; }

std::string Words(const Bind& bind) {
  std::string text = fmt::format("bind {} to {} {}", bind.pod.name, bind.node, fmt::join(GpusOf(bind.grants), ","));
  for (const VolumeGrant& grant : bind.grants.volumes) text += ' ' + grant.volume.name;
  return text;
}

std::string Words(const Evict& evict) {
  return fmt::format("{} {} ({}){}: {}", evict.only_hastens ? "hasten" : "evict", evict.pod.name, evict.reason,
                     IfSet("within ", evict.grace), evict.message);
}

std::string Words(const Suspend& suspend) {
  std::string text = fmt::format("suspend {} #{}", suspend.job.name, suspend.requeues);
  for (const Evict& evict : suspend.pods) text += "; " + Words(evict);
  return text;
}

std::string Words(const Resume& resume) { return fmt::format("resume {} #{}", resume.job.name, resume.requeues); }
std::string Words(const MarkBackfill& mark) { return "mark " + mark.pod.name + IfSet("to end by ", mark.end); }
std::string Words(const SaveHistory& /*save*/) { return "save the history"; }

std::string Words(const AnnounceStop& stop) {
  return (stop.at == kNever ? "withdraw the notice to " : "give notice to ") + stop.pod.name + IfSet("until ", stop.at);
}

std::string Words(const ReportGroup& report) {
  const GroupStatus& status = report.status;
  return fmt::format("group {}: phase={} members={} running={} succeeded={} failed={} {}", report.group.name,
                     static_cast<int>(status.phase), status.members, status.running, status.succeeded, status.failed,
                     status.waiting_message);
}

std::string Words(const ReportQueue& report) {
  return fmt::format("queue {}: used:{} promised:{} waiting:{}", report.queue.name, Words(report.status.used),
                     Words(report.status.promised), Words(report.status.waiting));
}

std::string Words(const ReportReservation& report) {
  return fmt::format("reservation {}: {}", report.reservation.name, Words(report.status));
}

std::string Words(const ReportWaiting& report) {
  return fmt::format("{} {}: {}", report.pod.name, report.unschedulable ? "is unschedulable" : "waits", report.message);
}
std::string Words(const Nominate& report) { return fmt::format("nominate {} to '{}'", report.pod.name, report.node); }
std::string Words(const RequestNodes& ask) {
  return fmt::format("request {} for {}", ask.request->name, ask.request->owner.name);
}
std::string Words(const WithdrawNodeRequest& withdrawal) { return "withdraw " + withdrawal.name; }
std::string Words(const MarkScaleUpFailure& mark) {
  return fmt::format("{} got no nodes: {}", mark.pod.name, mark.failure.why);
}
std::string Words(const MarkForAutoscaler& mark) {
  return fmt::format("mark {}: kept={} no room={}", mark.node.name, mark.kept_from != Autoscaler::kNone, mark.no_room);
}
std::string Words(const MarkHeld& mark) { return (mark.held ? "taint " : "untaint ") + mark.node.name; }
std::string Words(const Withhold& withhold) { return (withhold.device ? "write " : "remove ") + withhold.marker.name; }

std::string Words(const Notice& notice) {
  return fmt::format("event on {} ({}): {}", notice.about.name, notice.reason, notice.message);
}

// The names of the other kinds say enough.
template <typename T>
std::string Words(const T& /*object*/) {
  return "exists";
}

}  // namespace

std::string Describe(const Object& object) {
  return std::visit([](const auto& each) { return Words(each); }, object);
}

std::string Describe(const Decision& decision) {
  return std::visit([](const auto& each) { return Words(each); }, decision);
}

std::string ClockTime(Time time) {
  return fmt::format("{}.{:03}", FormatTime(time).substr(8, 11), time.time_since_epoch().count() % 1000);
}

}  // namespace muster::properties
