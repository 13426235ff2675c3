#include "cli/live/podless_jobs.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "objects/core/pods.h"
#include "objects/fields.h"
#include "objects/kinds.h"
#include "simulator/merge_patch.h"

namespace muster {
namespace {

Stoppage NoPodsYet(const ObjectRef& ref) {
  return Stoppage{
      "NoPods", KindAndName(ref) + " has no pods: its controller has not created them",
      "See its events, with `kubectl describe`: a ResourceQuota or an admission policy may refuse its pods."};
}

JobView ViewWithoutPods(const Group& group, const std::string& queue, double gpus, const Stoppage& cause) {
  return {.gang = {.title = TitleOfWorkload(group.ref),
                   .queue = queue,
                   .min_members = std::max(group.min_members, 1),
                   .waiting_gpus = gpus,
                   .created = group.created,
                   .reason = cause.reason},
          .object = group.ref,
          .user = group.wishes.user,
          .gpus = gpus,
          .code = cause.code,
          .remedies = {cause.remedy}};
}

// Those that its controller would create if it were resumed. Throws FieldError.
void AddFuturePods(const std::string& manifest, const Blueprints& blueprints, std::vector<Pod>& pods) {
  JsonParser parser;
  Json workload = parser.Parse(manifest);
  if (workload["spec"]["suspend"].Bool()) {
    workload = parser.Parse(MergePatch(manifest, R"({"spec": {"suspend": false}})"));
  } else if (workload["spec"]["runPolicy"]["suspend"].Bool()) {
    workload = parser.Parse(MergePatch(manifest, R"({"spec": {"runPolicy": {"suspend": false}}})"));
  }
  const Kind* kind = FindKind(workload["apiVersion"].String(), workload["kind"].String());
  if (kind != nullptr && kind->derive != nullptr) {
    for (const std::string& made : kind->derive(workload, blueprints)) AddFuturePods(made, blueprints, pods);
  } else if (kind != nullptr && kind->expand != nullptr) {
    JsonParser pod_parser;
    for (const ExpandedPod& pod : kind->expand(workload)) pods.push_back(ReadPod(pod_parser.Parse(pod.json)));
  }
}

std::optional<PodlessJob> DescribePodless(const ClusterCopy& copy, const Group& workload, const std::string& manifest,
                                          const Blueprints& blueprints, const Accelerators& accelerators) {
  std::vector<Pod> pods;
  try {
    AddFuturePods(manifest, blueprints, pods);
  } catch (const FieldError&) {
    return std::nullopt;  // Nothing says that it is meant for Muster.
  }
  if (pods.empty()) return std::nullopt;
  PodlessJob job{.wishes = workload.wishes, .scheduler_name = pods[0].scheduler_name};
  if (pods[0].wishes) job.wishes.FillFrom(*pods[0].wishes);
  const std::optional<Stoppage> suspension = WhySuspended(copy, workload);
  job.suspended = suspension.has_value();
  double gpus = 0;
  for (const Pod& pod : pods) {
    const GpuRequest& share = pod.demands->direct_gpus;
    gpus += static_cast<double>(accelerators.CountIn(pod.demands->requests)) +
            share.count * share.milli / double{kWholeGpu};
  }
  job.view = ViewWithoutPods(workload, job.wishes.queue, gpus, suspension.value_or(NoPodsYet(workload.ref)));
  if (workload.wishes.held) job.view.remedies.emplace_back("It is also held: release it with `muster jobs release`.");
  return job;
}

}  // namespace

std::optional<Stoppage> WhySuspended(const ClusterCopy& copy, const Group& workload) {
  const Lifecycle& life = workload.lifecycle;
  if (!life.suspended || life.ended) return std::nullopt;
  const auto extras = copy.workloads.find(workload.ref.Key());
  if (extras != copy.workloads.end() && extras->second.labels.Find(kTimedOutLabel)) {
    return Stoppage{std::string(NameOf(ReasonCode::kTimeLimitExceeded)),
                    KindAndName(workload.ref) + " was suspended by Muster, as it ran for as long as its queue allows",
                    "Submit it again as a new job, in a queue whose maxRuntime is long enough."};
  }
  return DescribeSuspension(workload);
}

JobView ViewOfEmptyGroup(const Group& group) {
  JobView job = ViewWithoutPods(group, group.wishes.queue, 0, NoPodsYet(group.ref));
  if (group.lifecycle.ended || (group.status && group.status->phase >= GroupPhase::kSucceeded)) {
    job.gang.state = GangView::State::kFinished;
    job.gang.reason.clear();
    job.code.clear();
    job.remedies.clear();
  }
  return job;
}

std::vector<PodlessJob> PodlessJobs(const ClusterCopy& copy, const Accelerators& accelerators) {
  const std::map<std::string, const Group*> groups = copy.GroupsByKey();
  std::set<std::string> with_pods;
  const auto mark = [&](const ObjectRef& owner) {
    for (auto up = owner.empty() ? groups.end() : groups.find(owner.Key());
         up != groups.end() && with_pods.insert(up->first).second;)
      up = groups.find(up->second->links.parent.Key());
  };
  for (const Object& object : groups.empty() ? std::span<const Object>() : copy.objects) {
    const auto* pod = std::get_if<Pod>(&object);
    if (pod == nullptr || pod->finished()) continue;
    if (pod->job) mark(*pod->job);
    if (pod->membership) mark(pod->membership->group);
    if (pod->membership) mark(pod->membership->workload);
  }
  const Blueprints blueprints = copy.blueprints();
  std::map<std::string, PodlessJob> found;
  for (const auto& [key, extras] : copy.workloads) {
    if (extras.manifest.empty() || with_pods.contains(key)) continue;
    if (std::optional<PodlessJob> job =
            DescribePodless(copy, *groups.at(key), extras.manifest, blueprints, accelerators))
      found.emplace(key, std::move(*job));
  }
  std::vector<PodlessJob> jobs;
  for (auto& [key, job] : found) {
    const std::string parent = groups.at(key)->links.parent.Key();
    const bool parent_ended = groups.contains(parent) && groups.at(parent)->lifecycle.ended;
    if (!found.contains(parent) && !with_pods.contains(parent) && !parent_ended) jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace muster
