#include "tests/engine/properties/generators/churn.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tests/engine/builders.h"
#include "tests/engine/properties/checks/bookings.h"
#include "tests/engine/properties/generators/random_jobs.h"
#include "tests/engine/properties/generators/random_reservations.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

using namespace std::chrono_literals;

// Below the smallest node's count, so that the cap on quarantines never sets one aside.
constexpr size_t kMostBadGpus = 3;

std::vector<Machine> RandomMachines(Dice& dice) {
  const int dra_percent = dice.OneOf({0, 30, 30, 100});
  const int direct_percent = dice.OneOf({0, 30});
  const int amd_percent = dice.OneOf({0, 0, 40});
  std::vector<Machine> machines(dice.Between(3, 5));
  for (size_t i = 0; i < machines.size(); ++i) {
    machines[i] = {fmt::format("n{}", i), fmt::format("r{}", i % 2), dice.Chance(70) ? 8 : 4};
    if (dice.Chance(dra_percent)) machines[i].route = GpuRoute::kDra;
    if (dice.Chance(direct_percent)) machines[i].route = GpuRoute::kDirect;
    if (!dice.Chance(amd_percent)) continue;
    machines[i].route = GpuRoute::kDevicePlugin;
    machines[i].resource = kAmdGpu;
  }
  return machines;
}

// Returns the names that pods may give.
std::vector<std::string> AddRandomQueues(ApiServer& api, Dice& dice) {
  if (dice.Chance(45)) return {""};
  const std::string gpu_class = "in-r0";
  api.Apply(ResourceClass{.ref = {.kind = "muster.dev/ResourceClass", .name = gpu_class},
                          .resource_name = "example.com/" + gpu_class,
                          .accelerator = std::string(dice.Chance(20) ? kAmdGpu : kGpu),
                          .node_labels = {{{std::string(kRackLabel), Requirement::Op::kIn, {"r0"}}}}});
  Queue parent = QueueNamed("parent");
  if (dice.Chance(15)) parent.per_user_limit = {{kGpu, dice.Between(6, 12)}};
  parent.limit = {{kGpu, dice.Between(12, 31)}};
  if (dice.Chance(10)) parent.max_runtime = 20min;
  api.Apply(parent);
  for (const char* name : {"a", "b", "c"}) {
    Queue queue = QueueNamed(name);
    queue.parent = dice.Chance(50) ? "parent" : "";
    queue.weight = dice.Between(1, 3);
    if (dice.Chance(70)) queue.guarantee = {{kGpu, dice.Between(2, 7)}};
    if (dice.Chance(15)) queue.reserved = queue.guarantee;
    if (dice.Chance(30)) queue.limit = {{kGpu, dice.Between(8, 15)}};
    if (dice.Chance(20)) queue.limit.Set(kAmdGpu, dice.Between(4, 9));
    if (dice.Chance(20)) queue.per_user_limit = {{kGpu, dice.Between(4, 9)}};
    if (dice.Chance(20)) queue.class_limits = {{gpu_class, dice.Between(2, 9)}};
    if (dice.Chance(15)) queue.max_runtime = 1min * dice.OneOf({10, 40});
    if (dice.Chance(15)) queue.default_runtime = 1min * dice.OneOf({5, 30});
    if (dice.Chance(20)) queue.max_grace_period = 1min;
    if (dice.Chance(20)) queue.order = QueueOrder::kThroughput;
    api.Apply(queue);
  }
  return {"", "a", "b", "c"};
}

class RandomEvents {
 public:
  RandomEvents(UnrulyCluster& cluster, Dice& dice, Journal& journal)
      : cluster_(cluster),
        api_(cluster.api()),
        dice_(dice),
        journal_(journal),
        reservations_weight_(dice.OneOf({0, 2, 6})),
        machines_(RandomMachines(dice)),
        jobs_(dice, api_, machines_, AddRandomQueues(api_, dice)) {
    for (const Machine& machine : machines_) AddMachine(api_, machine);
    AddSharedVolumes(api_);
  }

  void Happen() {
    const struct {
      int weight;
      void (RandomEvents::*happen)();
    } events[] = {{36, &RandomEvents::Submit},
                  {10, &RandomEvents::EndJob},
                  {5, &RandomEvents::LosePod},
                  {2, &RandomEvents::CutStartShort},
                  {4, &RandomEvents::RunForeignJob},
                  {3, &RandomEvents::CordonOrTaint},
                  {2, &RandomEvents::SwapNode},
                  {4, &RandomEvents::ChangeGpuHealth},
                  {reservations_weight_, &RandomEvents::Reserve},
                  {3, &RandomEvents::Restart},
                  {9, &RandomEvents::Settle},
                  {20, &RandomEvents::Wait},
                  {4, &RandomEvents::ChangeJob},
                  {3, &RandomEvents::DrainMember},
                  {1, &RandomEvents::SuspectGpuInUse},
                  {reservations_weight_, &RandomEvents::AwaitReservation}};
    int total = 0;
    for (const auto& event : events) total += event.weight;
    int roll = dice_.Below(total);
    for (const auto& [weight, happen] : events) {
      roll -= weight;
      if (roll < 0) return (this->*happen)();
    }
  }

 private:
  void Submit() { cluster_.controllers().Submit(jobs_.Next()); }
  void Restart() { cluster_.Restart(); }
  void Settle() { cluster_.Settle(); }
  void Wait() { cluster_.Pass(dice_.Chance(55) ? 1s * dice_.Below(20) : 1min * dice_.Between(1, 12)); }

  void EndJob() {
    if (!cluster_.controllers().jobs().empty())
      cluster_.controllers().Cancel(std::string(dice_.Pick(cluster_.controllers().jobs()).first));
  }

  void LosePod() {
    const std::vector<Place> places = PlacesIn(api_.state());
    if (places.empty()) return;
    const std::string name = dice_.Pick(places).pod->ref.name;
    const int how = dice_.Below(4);
    if (how < 3) api_.CountFailure(GangOf(*api_.state().Find<Pod>(name)));
    if (how < 2) return api_.DeletePod(name);
    api_.FinishPod(name, how == 2 ? PodPhase::kFailed : PodPhase::kSucceeded);
  }

  // A member goes, and its replacement cannot have its place.
  void DrainMember() {
    std::vector<Place> places = PlacesIn(api_.state());
    std::erase_if(places, [](const Place& place) { return !place.pod->membership || !IsOurs(*place.pod); });
    if (places.empty() || std::ranges::count_if(api_.state().All<Node>(), &Node::cordoned) > 1) return;
    const Place& place = dice_.Pick(places);
    api_.Edit<Node>(place.node, [](Node& node) { node.cordoned = true; });
    api_.DeletePod(std::string(place.pod->ref.name));
  }

  // Leaves a gang partial: a member is deleted for good while the gang's binds are on their way.
  void CutStartShort() {
    for (int tries = 0; tries < 3; ++tries) {
      Submit();
      cluster_.Stir();
      for (const Decision& decision : cluster_.in_flight()) {
        const auto* bind = std::get_if<Bind>(&decision);
        const Pod* pod = bind ? api_.state().FindPod(bind->pod) : nullptr;
        if (pod && pod->membership) return cluster_.controllers().Abandon(*pod);
      }
    }
  }

  // The other scheduler sees the truth, but neither holds nor binds in flight.
  void RunForeignJob() {
    for (const Pod& pod : jobs_.NextOfAnotherScheduler().pods) {
      const Place place{&pod, dice_.Pick(machines_).name};
      if (api_.state().Find<Node>(place.node) && WhyNoRoom(api_.state(), place, PlacesIn(api_.state())).empty()) {
        api_.CreateRunningPod(place);
      } else {
        api_.CreatePod(pod);
      }
    }
  }

  void CordonOrTaint() {
    api_.Edit<Node>(dice_.Pick(machines_).name, [this](Node& node) {
      if (node.cordoned || !node.taints.empty()) {
        node.cordoned = false;
        node.taints.clear();
      } else if (dice_.Chance(50)) {
        node.cordoned = true;
      } else {
        node.taints = {{.key = std::string(kMaintenanceTaint)}};
      }
    });
  }

  // One node at most is away at a time.
  void SwapNode() {
    const auto away =
        std::ranges::find_if(machines_, [&](const Machine& m) { return !api_.state().Find<Node>(m.name); });
    away == machines_.end() ? RemoveMachine(api_, dice_.Pick(machines_)) : AddMachine(api_, *away);
  }

  void ChangeGpuHealth() {
    size_t bad = 0;
    for (const Machine& machine : machines_) bad += BadGpusOn(api_.state(), machine.name).size();
    const std::string& node = dice_.Pick(machines_).name;
    const bool heals = bad >= kMostBadGpus || (!BadGpusOn(api_.state(), node).empty() && dice_.Chance(70));
    api_.Edit<GpuNode>(node, [&](GpuNode& inventory) {
      Gpu& gpu = inventory.gpus[dice_.Below(std::ssize(inventory.gpus))];
      if (heals) {
        inventory.cordoned.clear();
        for (Gpu& each : inventory.gpus) each.health = GpuHealth::kHealthy;
      } else if (dice_.Chance(25)) {
        inventory.cordoned = {gpu.uuid};
      } else {
        gpu.health = dice_.Chance(40) ? GpuHealth::kSuspect : GpuHealth::kQuarantined;
        gpu.since = api_.now();
      }
    });
  }

  // A job reports that it has slowed down.
  void SuspectGpuInUse() {
    std::vector<Place> places = PlacesIn(api_.state());
    std::erase_if(places, [](const Place& place) { return place.gpus.empty(); });
    if (places.empty()) return;
    const Place& place = dice_.Pick(places);
    api_.Edit<GpuNode>(place.node, [&](GpuNode& inventory) {
      Gpu& gpu = *std::ranges::find(inventory.gpus, place.gpus[0], &Gpu::uuid);
      if (gpu.health == GpuHealth::kHealthy) gpu.health = GpuHealth::kSuspect;
    });
  }

  void Reserve() { api_.Apply(RandomReservation(dice_, api_, machines_)); }
  void AwaitReservation() { CheckNextStart(cluster_, journal_); }

  // What a job's user or its own program does to it.
  void ChangeJob() {
    std::vector<std::string> gangs;
    for (const auto& [name, job] : cluster_.controllers().jobs()) {
      if (job.workload) gangs.push_back(name);
    }
    if (gangs.empty()) return;
    // The most telling moment is while Muster has it suspended.
    const auto requeued = std::ranges::find_if(
        gangs, [this](const std::string& gang) { return LifecycleOf(api_.state(), gang)->suspended; });
    const std::string gang = requeued != gangs.end() && dice_.Chance(60) ? *requeued : dice_.Pick(gangs);
    const Lifecycle& lifecycle = *LifecycleOf(api_.state(), gang);
    if (lifecycle.suspendable && dice_.Chance(70))
      return api_.SuspendAsUser(gang, !lifecycle.suspended || dice_.Chance(40));
    api_.Edit<Group>(WorkloadNameOf(gang), [](Group& job) { job.lifecycle.ended = true; });
  }

  UnrulyCluster& cluster_;
  ApiServer& api_;
  Dice& dice_;
  Journal& journal_;
  int reservations_weight_;
  std::vector<Machine> machines_;
  RandomJobs jobs_;
};

}  // namespace

Settings RandomSettings(Dice& dice) {
  Settings settings;
  settings.holds.starvation_delay = 1min * dice.Below(5);
  if (dice.Chance(45)) settings.holds.starvation_delay.reset();
  if (dice.Chance(60)) settings.broken_gang_timeout = 1min * dice.Between(1, 3);
  if (dice.Chance(15)) settings.order = QueueOrder::kThroughput;
  settings.preemption.fair_share = dice.Chance(35);
  settings.requeue.suspend = dice.Chance(92);
  settings.holds.taint_nodes = dice.Chance(30);
  if (dice.Chance(15)) settings.max_binds_in_flight = 2;
  // So little that searches are paused even on these clusters.
  if (dice.Chance(35)) settings.work_per_decide = 600;
  if (dice.Chance(50)) {
    settings.rescheduling.defragment = Rescheduling::Defragment{.after = 10s};
    settings.rescheduling.cool_down = 1min;
  }
  if (dice.Chance(30)) settings.autoscaler = dice.Chance(50) ? Autoscaler::kClusterAutoscaler : Autoscaler::kKarpenter;
  settings.scale_up_timeout = 1min * dice.Between(1, 20);
  if (dice.Chance(30)) settings.preemption.other_schedulers_below = dice.OneOf({-10, 0});
  return settings;
}

void Churn(UnrulyCluster& cluster, Dice& dice, Journal& journal, int events) {
  RandomEvents random(cluster, dice, journal);
  cluster.Restart();
  for (; events > 0 && !journal.failure(); --events) {
    random.Happen();
    cluster.Stir();
  }
}

}  // namespace muster::properties
