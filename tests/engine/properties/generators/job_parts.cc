#include "tests/engine/properties/generators/job_parts.h"

#include <fmt/format.h>

#include "tests/engine/builders.h"
#include "tests/engine/properties/generators/hardware.h"

namespace muster::properties {

Job PlainJob(const std::string& name, int size, int min_members) {
  Job job{.name = name};
  for (int i = 0; i < size; ++i) {
    Pod& pod = job.pods.emplace_back(WaitingPod(size == 1 ? name : fmt::format("{}-{}", name, i), Asking(0, 2000)));
    pod.labels = {{kGangLabel, name}};
    if (size > 1) pod.membership = InGang(name, min_members);
  }
  return job;
}

void AskForGpus(ApiServer& api, Pod& pod, const GpuAsk& ask) {
  if (ask.count == 0) return;
  switch (ask.route) {
    case GpuRoute::kDevicePlugin:
      return Amend(pod.demands, [&](Demands& demands) { demands.requests.Set(ask.resource, ask.count); });
    case GpuRoute::kDirect:
      return Amend(pod.demands, [&](Demands& demands) {
        demands.direct_gpus = {ask.count, ask.milli};
        if (ask.or_plugin) demands.gpu_routes = {GpuRoute::kDevicePlugin, GpuRoute::kDirect};
      });
    case GpuRoute::kDra:
      return Amend(pod.relations, [&](Relations& r) { r.device_claims = {ClaimFor(api, ask.count, ask.large)}; });
  }
}

void AddLabel(Pod& pod, std::string_view key, const std::string& value) {
  std::vector<Labels::Item> items = pod.labels.Items();
  items.emplace_back(key, value);
  pod.labels = Labels(items);
}

void AddHostPort(Pod& pod, int port) {
  Amend(pod.relations, [&](Relations& relations) { relations.host_ports.push_back({.port = port}); });
}

void Shun(Pod& pod, std::string_view key, const std::string& value) {
  const PodAffinityTerm term{.selector = LabelSelector{{{std::string(key), Requirement::Op::kIn, {value}}}},
                             .namespaces = {"ml"},
                             .topology_key = std::string(kHostLabel)};
  Amend(pod.relations, [&](Relations& relations) { relations.anti_affinity.push_back(term); });
}

void RequireOneRack(Pod& pod) {
  Amend(pod.wishes, [](Wishes& wishes) { wishes.topology.required_level = kRackLabel; });
}

void AddPodGroup(Job& job, int min_members) {
  const ObjectRef ref{"scheduling.volcano.sh/PodGroup", "ml", job.name};
  job.group = {.ref = ref, .min_members = min_members, .status = GroupStatus{}};
  job.group->ref.uid = job.name;
  for (Pod& pod : job.pods) pod.membership = std::make_shared<const Membership>(Membership{.group = ref});
}

void AddSubgroups(Job& job, int size, int min_subgroups, std::string_view level) {
  for (size_t i = 0; i < job.pods.size(); ++i) AddLabel(job.pods[i], "part", std::to_string(i / size));
  job.group->subgroups = {{.name = "part",
                           .match_label_keys = {"part"},
                           .size = size,
                           .min_subgroups = min_subgroups,
                           .topology = {.required_level = std::string(level)}}};
}

void AddRandomTree(Job& job, Dice& dice, bool parts_share_a_node) {
  const int pods = static_cast<int>(job.pods.size());
  const int branches = pods == 6 ? 3 : 2;
  const int parts = pods == 8 ? 2 : dice.Between(1, 2);
  const int part_size = pods / branches / parts;
  for (int i = 0; i < pods; ++i) {
    AddLabel(job.pods[i], "branch", std::to_string(i * branches / pods));
    AddLabel(job.pods[i], "part", std::to_string(i / part_size));
  }
  SubgroupPolicy part{.name = "part", .match_label_keys = {"part"}, .size = part_size};
  part.min_subgroups = dice.Between(1, parts);
  if (parts_share_a_node && dice.Chance(70)) part.topology.required_level = kHostLabel;
  SubgroupPolicy branch{.name = "branch", .size = part_size * part.min_subgroups, .children = {part}};
  if (dice.Chance(80)) branch.topology.required_level = kRackLabel;

  Group& group = *job.group;
  const int needed = dice.Between(1, branches);
  group.min_members = needed * branch.size;
  if (dice.Chance(40)) {
    // Like branches, told apart by a label. There are two racks.
    branch.match_label_keys = {"branch"};
    branch.min_subgroups = needed;
    branch.exclusive = !branch.topology.empty() && needed <= 2 && dice.Chance(40);
    group.subgroups = {branch};
    return;
  }
  // Named branches, of which the last may be one that it cannot do without.
  group.min_children = needed;
  for (int i = 0; i < branches; ++i) {
    SubgroupPolicy& named = group.subgroups.emplace_back(branch);
    named.name += std::to_string(i);
    named.children[0].selector = {{{"branch", Requirement::Op::kIn, {std::to_string(i)}}}};
  }
  group.subgroups.back().min_subgroups = dice.Between(0, 1);
}

}  // namespace muster::properties
