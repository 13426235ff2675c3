#include "tests/e2e/real_world.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "objects/fields.h"
#include "objects/kinds.h"
#include "objects/workloads/lifecycle.h"

namespace muster {
namespace {

const Kind& KindOf(const std::string& qualified_name) {
  const Kind* kind = FindKind(qualified_name);
  if (kind == nullptr) throw std::runtime_error("Muster does not know the kind " + qualified_name);
  return *kind;
}

// As AdminApi spells a kind.
std::string ApiKind(const ObjectRef& object) {
  const Kind& kind = KindOf(object.kind);
  return fmt::format("{}{}{}", kind.plural, kind.group.empty() ? "" : ".", kind.group);
}

QueueStatus StoredQueueStatus(const ApiObject& queue) {
  const Json status = queue["status"];
  QueueStatus result{.used = ReadResources(status["allocated"] ? status["allocated"] : status["used"]),
                     .waiting = ReadResources(status["waiting"]),
                     .running_gangs = static_cast<int>(status["runningGangs"].Int().value_or(0)),
                     .waiting_gangs = static_cast<int>(status["waitingGangs"].Int().value_or(0))};
  if (const Json valid = queue.Condition("Valid"); valid["status"].String() == "False") {
    result.problem_reason = valid["reason"].String();
    result.problem = valid["message"].String();
  }
  return result;
}

}  // namespace

RealWorld::RealWorld(ClusterTest& cluster, const Scenario& scenario)
    : cluster_(cluster),
      api_(cluster.api()),
      options_{.config = scenario.config, .webhook_port = FreePort()},
      scheduler_name_(scenario.settings.scheduler_names.front()) {
  for (const std::string& name : scenario.scheduler_names) options_.flags.push_back("--scheduler-name=" + name);
  // A scenario names its pods' users itself.
  options_.flags.emplace_back("--webhook-trusted-group=system:masters");
  StartScheduler();
}

void RealWorld::StartScheduler() {
  scheduler_ = &cluster_.StartMuster(options_);
  cluster_.WaitUntilMusterIsReady();
  WaitUntil("the webhook answers", [&] { return cluster_.WebhookAnswers(scheduler_name_); });
}

void RealWorld::RestartScheduler() {
  scheduler_->Kill();
  StartScheduler();
}

// Each kind has a watch of its own, and nothing orders one against another. A pod could otherwise overtake its node.
void RealWorld::KeepOrder(std::string_view kind) {
  constexpr Duration kWatchLag{250};
  if (kind != last_kind_) std::this_thread::sleep_for(last_write_ + kWatchLag - Now());
  last_kind_ = kind;
  last_write_ = Now();
}

std::string RealWorld::Apply(const Json& object) {
  KeepOrder(object["kind"].String());
  if (const std::string_view name = object["metadata"]["namespace"].String(); !name.empty()) {
    const std::string manifest =
        fmt::format(R"({{"apiVersion":"v1","kind":"Namespace","metadata":{{"name":"{}"}}}})", name);
    if (!api_.Find("namespaces", std::string(name))) api_.Apply(manifest);
  }
  if (object["kind"].String() == "PodDisruptionBudget" && !object["status"] && !counts_budgets_) {
    cluster_.Adopt(cluster_.control_plane().StartControllerManager("disruption-controller"));
    counts_budgets_ = true;
  }
  return api_.Apply(object);
}

void RealWorld::Patch(const ObjectRef& object, const Json& patch) {
  KeepOrder(KindOf(object.kind).name);
  if (!patch["status"] || patch.Fields().size() > 1) api_.Patch(ApiKind(object), object.Path(), patch.Dump());
  if (patch["status"]) {
    api_.PatchStatus(ApiKind(object), object.Path(), fmt::format(R"({{"status":{}}})", patch["status"].Dump()));
  }
}

void RealWorld::Delete(const ObjectRef& object) {
  KeepOrder(KindOf(object.kind).name);
  api_.DeleteGracefully(ApiKind(object), object.Path());
}

void RealWorld::SetSlow(const std::string& pod, Slowness what, bool slow) {
  auto& pods = what == Slowness::kToStop ? cluster_.kubelets().slow_to_stop : cluster_.kubelets().unready;
  if (slow) {
    pods.insert(pod);
  } else {
    pods.erase(pod);
  }
}

World::Pace RealWorld::pace() const {
  return {.settle = std::chrono::milliseconds(400), .patience = kPatience, .longest_wait = std::chrono::seconds(20)};
}

Time RealWorld::Now() const { return WallTime(); }

bool RealWorld::Step(Time limit) {
  std::this_thread::sleep_for(std::min(limit - Now(), Duration(100)));
  if (!scheduler_->Running()) throw std::runtime_error(fmt::format("muster ended with status {}", scheduler_->Wait()));
  cluster_.kubelets().Sync();
  return Now() < limit;
}

const PodsByPath& RealWorld::Pods() {
  pods_.clear();
  for (const ApiObject& pod : api_.List("pods")) {
    pods_.emplace(pod.key(), std::get<Pod>(ReadLeniently(KindOf("Pod"), pod.json())));
  }
  return pods_;
}

bool RealWorld::IsSuspended(const ObjectRef& workload) {
  const auto stored = api_.Find(ApiKind(workload), workload.Path());
  return stored && ReadLifecycle(stored->json()).suspended;
}

std::optional<ObjectStatus> RealWorld::StatusOf(const ObjectRef& object) {
  const auto stored = api_.Find(ApiKind(object), object.Path());
  if (!stored || !(*stored)["status"]) return std::nullopt;
  const Object read = ReadLeniently(KindOf(object.kind), stored->json());
  if (const auto* group = std::get_if<Group>(&read); group != nullptr && group->status) return *group->status;
  if (const auto* reservation = std::get_if<Reservation>(&read)) return reservation->status;
  if (std::holds_alternative<Queue>(read)) return StoredQueueStatus(*stored);
  return std::nullopt;
}

std::vector<ClusterEvent> RealWorld::Events() {
  std::vector<ClusterEvent> events;
  for (const ApiObject& event : api_.List("events")) {
    const Json about = event["involvedObject"];
    const int64_t times = event["series"]["count"].Int().value_or(event["count"].Int().value_or(1));
    events.insert(
        events.end(), std::max<int64_t>(times, 1),
        {.about = {.ns = std::string(about["namespace"].String()), .name = std::string(about["name"].String())},
         .reason = std::string(event["reason"].String()),
         .message = std::string(event["message"].String())});
  }
  return events;
}

}  // namespace muster
