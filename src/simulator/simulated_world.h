#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "objects/gangs/linker.h"
#include "objects/gpus/admission.h"
#include "simulator/simulation.h"
#include "simulator/volume_claims.h"
#include "simulator/world.h"

namespace muster {

// The clock starts here unless the input gives a time.
inline constexpr Time kSimulationEpoch = std::chrono::sys_days(std::chrono::year(2025) / 1 / 1);

// A Simulation that takes manifests, and fills in what the API server's admission would.
class SimulatedWorld : public World {
 public:
  struct Options {
    Settings settings;
    Time start = kSimulationEpoch;
    Duration longest_grace_period = std::chrono::seconds(1);
    // Off for scenarios, which also run on an API server with no controller manager.
    bool makes_volume_claims = false;
  };

  explicit SimulatedWorld(const Options& options);
  SimulatedWorld(const SimulatedWorld&) = delete;

  std::string Apply(const Json& object) override;
  void Patch(const ObjectRef& object, const Json& patch) override;
  void Delete(const ObjectRef& object) override;
  void SetSlow(const std::string& pod, Slowness what, bool slow) override { simulation_.SetSlow(pod, what, slow); }
  void RestartScheduler() override { simulation_.RestartScheduler(); }
  Pace pace() const override;
  Time Now() const override { return simulation_.now(); }
  bool Step(Time limit) override { return simulation_.Step(limit); }
  const PodsByPath& Pods() override { return simulation_.pods(); }
  std::optional<ObjectStatus> StatusOf(const ObjectRef& object) override { return simulation_.StatusOf(object); }
  bool IsSuspended(const ObjectRef& workload) override {
    const auto* group = std::get_if<Group>(simulation_.Find(workload));
    return group != nullptr && group->lifecycle.suspended;
  }
  std::vector<ClusterEvent> Events() override { return events_; }
  void SetBindFault(const std::string& pod, BindFault fault) override { simulation_.SetBindFault(pod, fault); }
  void SetWatchesBroken(bool broken) override { simulation_.SetWatchesBroken(broken); }

  // Adds an object from a live cluster, as it is. A pod that is terminating stays until it is deleted.
  void Resume(const Object& object);

  const Simulation& simulation() const { return simulation_; }
  Inspector Inspect() { return simulation_.Inspect(); }
  // What the scheduler did: the binds of pods that still exist, by UID, and every eviction with the pod's node.
  const std::map<std::string, Bind>& binds() const { return binds_; }
  const std::vector<std::pair<Evict, std::string>>& evictions() const { return evictions_; }
  // Where a real API server would have refused an object.
  const std::set<std::string>& notes() const { return notes_; }

 private:
  struct Stored {
    std::string json;
    std::string uid;
    Time created;
    Duration grace_period{0};
  };

  std::string PassWebhook(const Json& pod, const ObjectRef& ref);
  void Store(const Json& json, const ObjectRef& ref, Stored& stored);
  void SetLinked(Object object);
  void Admit(Pod& pod, const Json& spec);
  void AddVolumeClaims(const Json& owner);
  void AddNamespace(const std::string& name);
  void Record(const Decision& decision);

  GpuAdmission gpu_admission_;
  Duration longest_grace_period_;
  bool makes_volume_claims_;
  VolumeClaimMaker volume_claims_;
  GangLinker linker_{[this](Object object) { SetLinked(std::move(object)); }};
  Simulation simulation_;
  JsonParser parser_;
  std::map<std::string, Stored> stored_;  // By ObjectRef::Key.
  std::map<std::string, PriorityClass> priority_classes_;
  std::map<std::string, Bind> binds_;
  std::vector<std::pair<Evict, std::string>> evictions_;
  std::vector<ClusterEvent> events_;
  std::set<std::string> notes_;
};

}  // namespace muster
