#include "tests/engine/properties/generators/random_jobs.h"

#include <utility>

#include "tests/engine/builders.h"
#include "tests/engine/properties/generators/job_parts.h"

namespace muster::properties {
namespace {

void SetRole(Pod& pod, const std::string& role) {
  Amend(pod.membership, [&](Membership& membership) { membership.role = role; });
}

}  // namespace

RandomJobs::RandomJobs(Dice& dice, ApiServer& api, std::vector<Machine> machines, std::vector<std::string> queues)
    : dice_(dice),
      api_(api),
      machines_(std::move(machines)),
      queues_(std::move(queues)),
      timed_percent_(dice.OneOf({10, 30, 80})),
      movable_percent_(dice.OneOf({20, 90})),
      constrained_percent_(dice.OneOf({3, 10, 20})),
      workload_percent_(dice.OneOf({0, 60, 100})),
      elastic_percent_(dice.OneOf({15, 25, 80})) {}

Job RandomJobs::Next() {
  const bool tree = dice_.Chance(10);
  const int size = tree ? dice_.OneOf({4, 6}) : dice_.Chance(45) ? 1 : dice_.Between(2, 4);
  const int min_members = dice_.Chance(elastic_percent_) ? dice_.Between(1, size) : size;
  Job job = PlainJob(NextName(), size, min_members);
  AddRequests(job);
  AddWishes(job);
  AddManners(job);
  if (!job.pods[0].controller_uid.empty() && dice_.Chance(workload_percent_)) AddWorkload(job);
  AddConstraints(job);
  AddVolumes(job);
  if (dice_.Chance(15)) job.max_unavailable = dice_.Between(0, size);
  if (dice_.Chance(3)) job.pods.back().problem = "a constraint that is not understood";
  if (tree) {
    AddPodGroup(job, size);
    AddRandomTree(job, dice_, /*parts_share_a_node=*/true);
  } else if (size > 1 && dice_.Chance(55)) {
    AddStructure(job, min_members);
  }
  return job;
}

Job RandomJobs::NextOfAnotherScheduler() {
  const int size = dice_.OneOf({1, 1, 2});
  Job job = PlainJob(NextName(), size, size);
  for (Pod& pod : job.pods) {
    pod.scheduler_name = "default-scheduler";
    pod.priority = -10;
    pod.controller_uid = job.name;
    Amend(pod.wishes, [](Wishes& wishes) { wishes.movable = true; });
    AskForGpus(api_, pod, {.count = dice_.OneOf({0, 1, 2, 4})});
    if (dice_.Chance(15)) AddHostPort(pod, 80);
  }
  return job;
}

GpuAsk RandomJobs::RandomAsk(const Machine& machine) {
  const GpuRoute route = machine.route;
  if (route == GpuRoute::kDirect && dice_.Chance(70))
    return {.route = route, .count = dice_.Between(1, 2), .milli = 250 * dice_.Between(1, 4)};
  const int count = dice_.OneOf({0, 1, 1, 1, 2, 2, 3, 4, 4, 8});
  if (route != GpuRoute::kDra && machine.resource == kGpu && dice_.Chance(25))
    return {.route = GpuRoute::kDirect, .count = count, .or_plugin = true};
  return {.route = route,
          .count = count,
          .large = route == GpuRoute::kDra && count <= 2 && dice_.Chance(30),
          .resource = machine.resource};
}

void RandomJobs::AddRequests(Job& job) {
  const Machine& machine = dice_.Pick(machines_);
  const GpuAsk usual = RandomAsk(machine);
  const int64_t millicores = dice_.Chance(85) ? 2000 : 40'000;
  const bool unequal = dice_.Chance(30);
  for (Pod& pod : job.pods) {
    pod.demands = Asking(0, millicores);
    AskForGpus(api_, pod, unequal && dice_.Chance(50) ? RandomAsk(machine) : usual);
  }
}

void RandomJobs::AddWishes(Job& job) {
  Wishes wishes{.queue = dice_.Pick(queues_)};
  wishes.user = dice_.Chance(50) ? "ann" : "bob";
  if (dice_.Chance(15)) wishes.topology.required_level = kRackLabel;
  if (dice_.Chance(timed_percent_)) wishes.max_runtime = std::chrono::minutes(dice_.OneOf({1, 2, 5, 10, 30, 90}));
  if (dice_.Chance(10)) wishes.preemptible = false;
  if (dice_.Chance(movable_percent_)) wishes.movable = true;
  job.overruns = dice_.Chance(40);
  const int priority = dice_.OneOf({0, 0, 0, 10, 20});
  const bool may_preempt = dice_.Chance(90);
  const bool has_controller = dice_.Chance(85);
  // Team x owns the reservations.
  const std::string team = dice_.Chance(20) ? "x" : "y";
  for (Pod& pod : job.pods) {
    pod.wishes = std::make_shared<const Wishes>(wishes);
    pod.priority = priority;
    pod.may_preempt = may_preempt;
    if (has_controller) pod.controller_uid = job.name;
    AddLabel(pod, "team", team);
  }
}

// How it takes being stopped.
void RandomJobs::AddManners(Job& job) {
  const bool asks_notice = dice_.Chance(15);
  const Duration grace = std::chrono::seconds(dice_.OneOf({30, 30, 180}));
  job.checkpoints = asks_notice && dice_.Chance(50);
  job.slow_to_stop = dice_.Chance(20);
  for (Pod& pod : job.pods) {
    pod.grace_period = grace;
    if (asks_notice) Amend(pod.wishes, [](Wishes& wishes) { wishes.notice = std::chrono::minutes(2); });
  }
}

void RandomJobs::AddWorkload(Job& job) {
  const auto ref = std::make_shared<const ObjectRef>(ObjectRef{"batch/Job", "ml", WorkloadNameOf(job.name)});
  for (Pod& pod : job.pods) pod.job = ref;
  Group& workload = job.workload.emplace(Group{.ref = *ref});
  workload.ref.uid = ref->name;
  workload.lifecycle = {.suspendable = dice_.Chance(85),
                        .managed_by_kueue = dice_.Chance(8),
                        .useless_in_part = dice_.Chance(50),
                        .size = static_cast<int>(job.pods.size())};
  if (dice_.Chance(70)) workload.lifecycle.failures_left = dice_.OneOf({0, 0, 1, 1, 6});
  if (dice_.Chance(5)) workload.wishes.may_suspend = false;
  job.forbidden = dice_.Chance(8);
  job.leaves_pods = dice_.Chance(40);
}

void RandomJobs::AddConstraints(Job& job) {
  const bool apart = dice_.Chance(constrained_percent_);
  const bool shuns_team = dice_.Chance(constrained_percent_ / 2);
  const bool has_port = dice_.Chance(constrained_percent_);
  const bool selective = dice_.Chance(constrained_percent_);
  const bool tolerant = dice_.Chance(20);
  for (Pod& pod : job.pods) {
    if (apart) Shun(pod, kGangLabel, job.name);
    if (shuns_team) Shun(pod, "team", "x");
    if (has_port) AddHostPort(pod, 80);
    const bool in_r0 = selective && dice_.Chance(70);
    Amend(pod.demands, [&](Demands& demands) {
      if (in_r0) demands.node_selector = {{{std::string(kRackLabel), Requirement::Op::kIn, {"r0"}}}};
      if (tolerant) demands.tolerations = {{.key = std::string(kMaintenanceTaint), .any_value = true}};
    });
  }
}

void RandomJobs::AddVolumes(Job& job) {
  if (!dice_.Chance(constrained_percent_ * 3 / 2)) return;
  const bool local = dice_.Chance(35);
  const bool exclusive = job.pods.size() == 1 && dice_.Chance(60);
  for (Pod& pod : job.pods) {
    std::string claim(exclusive ? kExclusiveVolumeClaim : kRackVolumeClaim);
    if (local) {
      claim = "disk-of-" + pod.ref.name;
      AddClaimForLocalVolume(api_, claim);
      const std::string& node = dice_.Pick(machines_).name;
      AddLocalVolume(api_, node + "-for-" + pod.ref.name, node);
    }
    Amend(pod.relations, [&](Relations& relations) { relations.volume_claims = {{claim}}; });
  }
}

void RandomJobs::AddStructure(Job& job, int min_members) {
  AddPodGroup(job, min_members);
  const int kind = dice_.Below(100);
  if (kind < 40) return MakeWorkersLate(job);
  if (job.pods.size() == 4) {
    const int min_subgroups = dice_.Between(1, 2);
    job.group->min_members = 2 * min_subgroups;
    AddSubgroups(job, 2, min_subgroups, dice_.Chance(50) ? kRackLabel : kHostLabel);
  } else if (kind < 70) {
    // The last pod, so that taking members in order does not meet the role by luck.
    for (Pod& pod : job.pods) SetRole(pod, &pod == &job.pods.back() ? "chief" : "worker");
    job.group->roles = {{.name = "chief", .min_members = 1}};
  }
}

void RandomJobs::MakeWorkersLate(Job& job) {
  Pod worker = job.pods[1];
  worker.problem.clear();
  SetRole(worker, "worker");
  SetRole(job.pods[0], "leader");
  // A template cannot name a volume claim for each of its pods.
  if (worker.relations && !worker.relations->volume_claims.empty())
    Amend(worker.relations, [](Relations& relations) { relations.volume_claims.clear(); });
  const int workers = static_cast<int>(job.pods.size()) - 1;
  job.group->min_members = 1 + workers;
  job.group->roles = {{"leader", 1}, {"worker", workers, worker}};
  job.group->roles[1].late_template->ref = {.kind = "Pod", .ns = "ml", .name = job.name + "-worker"};
  // Some operators never get round to it.
  const bool they_come = dice_.Chance(80);
  for (int i = 1; they_come && i <= workers; ++i) job.late_pods.emplace_back(worker).ref = job.pods[i].ref;
  job.pods.resize(1);
}

}  // namespace muster::properties
