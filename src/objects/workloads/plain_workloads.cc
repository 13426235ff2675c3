// Kubernetes' own controllers. Their pods form a gang only when a label says so, or Kueue has admitted them.

#include "objects/workloads/plain_workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/workloads/lifecycle.h"
#include "objects/workloads/pod_maker.h"

namespace muster {
namespace {

// What a Job or StatefulSet of `size` pods has to say. GangLinker passes it on to them.
Group ReadPodOwner(std::string_view kind, const Json& object, int size) {
  Group group = StartGroup(kind, object);
  const Metadata own(object["metadata"]);
  const Metadata pods(object["spec"]["template"]["metadata"]);
  const auto either = [&](std::string_view key) { return FirstOf(pods.Either(key), own.Either(key)); };
  const std::optional<int> stated = ReadCountText(either("muster.dev/min-members"), 1);
  group.min_members = stated.value_or(size);
  group.links.labelled_gang = ReadText(either("muster.dev/gang"));
  group.links.states_minimum = stated.has_value();
  group.lifecycle.size = size;
  return group;
}

Group ReadJob(const Json& object) {
  Group group = ReadPodOwner("batch/Job", object, PodsOfJob(object["spec"]));
  AllowSuspension(group);
  group.lifecycle.useless_in_part = true;
  group.lifecycle.failures_left = FailuresLeftOfJob(object["spec"], object["status"]);
  return group;
}

bool CreatesPodsInOrder(const Json& spec) {
  return ReadChoice(spec["podManagementPolicy"], true, {{"OrderedReady", true}, {"Parallel", false}});
}

Group ReadStatefulSet(const Json& object) {
  const Json spec = object["spec"];
  const int replicas = ReadCount(spec["replicas"]).value_or(1);
  Group group = ReadPodOwner("apps/StatefulSet", object, replicas);
  const bool ganged = !group.links.labelled_gang.empty() || object["metadata"]["labels"]["kueue.x-k8s.io/queue-name"];
  if (ganged && replicas > 1 && CreatesPodsInOrder(spec)) {
    Pod next = PodMaker(object, spec).Foresee(kReplicaRole);
    group.roles = {{std::string(kReplicaRole), std::min(group.min_members, replicas), std::move(next)}};
  }
  return group;
}

std::vector<ExpandedPod> ExpandJob(const Json& object) {
  const Json spec = object["spec"];
  const PodMaker maker(object, spec);
  const bool indexed = ReadChoice(spec["completionMode"], false, {{"NonIndexed", false}, {"Indexed", true}});
  const int count = PodsOfJob(spec);
  Expansion pods;
  pods.Expect(count, spec["parallelism"]);
  for (int i = 0; i < count; ++i) {
    pods.Add(AsJobPod(maker, maker.workload_name(), i, indexed), fmt::format("{}-{}", maker.workload_name(), i));
  }
  return std::move(pods).Finish(spec["suspend"].Bool());
}

std::vector<ExpandedPod> Replicate(const PodMaker& maker, const Json& replicas) {
  const int count = ReadCount(replicas).value_or(1);
  Expansion pods;
  pods.Expect(count, replicas);
  for (int i = 0; i < count; ++i) pods.Add(maker, fmt::format("{}-{}", maker.workload_name(), i));
  return std::move(pods).Finish();
}

std::vector<ExpandedPod> ExpandReplicaSet(const Json& object) {
  return Replicate(PodMaker(object, object["spec"]), object["spec"]["replicas"]);
}

std::vector<ExpandedPod> ExpandDeployment(const Json& object) {
  const Json spec = object["spec"];
  PodMaker maker(object, spec);
  const std::string hash = StableHash(spec["template"].Dump()).substr(0, 10);
  maker.Label("pod-template-hash", hash).OwnedBy("apps/v1", "ReplicaSet", maker.workload_name() + '-' + hash);
  return Replicate(maker, spec["replicas"]);
}

std::vector<ExpandedPod> ExpandStatefulSet(const Json& object) {
  const Json spec = object["spec"];
  const PodMaker base(object, spec);
  const bool ordered = CreatesPodsInOrder(spec);
  const int64_t first = ReadCount(spec["ordinals"]["start"]).value_or(0);
  const int count = ReadCount(spec["replicas"]).value_or(1);
  Expansion pods;
  pods.Expect(count, spec["replicas"]);
  std::vector<std::string> after;
  for (int64_t i = first; i < first + count; ++i) {
    const std::string name = fmt::format("{}-{}", base.workload_name(), i);
    PodMaker maker = base;
    maker.Label("statefulset.kubernetes.io/pod-name", name).Label("apps.kubernetes.io/pod-index", fmt::to_string(i));
    for (const Json& claim : spec["volumeClaimTemplates"].Items()) {
      const std::string volume = ReadClusterRef("PersistentVolumeClaim", claim).name;
      maker.Merge({"spec", "volumes"}, fmt::format(R"([{{"name":{},"persistentVolumeClaim":{{"claimName":{}}}}}])",
                                                   QuoteJson(volume), QuoteJson(volume + '-' + name)));
    }
    pods.Add(maker, name, after);
    if (ordered) after = {name};
  }
  return std::move(pods).Finish();
}

}  // namespace

Api PlainWorkloadsApi() {
  const auto kind = [](std::string_view group, std::string_view name, std::string_view plural, auto expand) {
    return Kind{.group = group, .versions = {"v1"}, .name = name, .plural = plural, .expand = expand};
  };
  return {.kinds = {Readable<ReadJob>(kind("batch", "Job", "jobs", ExpandJob)),
                    kind("apps", "Deployment", "deployments", ExpandDeployment),
                    kind("apps", "ReplicaSet", "replicasets", ExpandReplicaSet),
                    Readable<ReadStatefulSet>(kind("apps", "StatefulSet", "statefulsets", ExpandStatefulSet))}};
}

}  // namespace muster
