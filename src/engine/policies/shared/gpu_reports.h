#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/member.h"
#include "engine/policies/plan.h"
#include "model/gpu.h"
#include "model/time.h"

namespace muster {

inline bool IsUnderSuspicion(const Gpu& gpu) { return gpu.health == GpuHealth::kSuspect && !gpu.awaits_burn_in(); }

// What the agents say of their GPUs, and how far it is believed.
class GpuReports {
 public:
  struct Report {
    GpuNode said;
    std::set<std::string>
        upheld;  // The quarantines that are within the cap, by UUID. Cordoned GPUs need no place here.
    std::set<std::string> over_cap;  // The others, once an event has said so.

    bool Cordoned(const Gpu& gpu) const;
    bool OutOfUse(const Gpu& gpu) const { return upheld.contains(gpu.uuid) || Cordoned(gpu); }
    // As the rest of the engine is to see it: a quarantine beyond the cap is a suspicion.
    GpuNode Tempered() const;
  };

  GpuReports(Cluster& cluster, const PlanSink& apply) : cluster_(cluster), apply_(apply) {}

  const Report& Set(GpuNode gpus);
  void Remove(const std::string& node);
  // As Node::gpus_read_at.
  void SetReadAt(const std::string& node, std::optional<Time> time);
  void SettingsChanged() { cap_stale_ = true; }

  // Upholds new quarantines as far as the cap allows, and returns the reports that gained one.
  [[nodiscard]] std::vector<const Report*> ApplyCap();

  const std::map<std::string, Report>& all() const { return reports_; }
  // The nodes with a GPU under suspicion.
  const std::set<std::string>& suspected() const { return suspected_; }
  // Those with a GPU that is quarantined, cordoned or yet to pass its burn-in.
  const std::set<std::string>& troubled() const { return troubled_; }
  // False if the node's agent cannot read its GPUs or has fallen silent.
  bool Fresh(const std::string& node) const;
  // When it stops being so, unless its agent is heard from again.
  Time FreshUntil(const std::string& node) const;
  // True only if its agent has vouched for its report since `time`.
  bool ReadAfter(const std::string& node, Time time) const;

  struct Use {
    Member* member = nullptr;
    const Gpu* gpu = nullptr;
    bool hearsay = false;  // The kubelet chose the GPU, and the agent knows the pod only by name.
  };
  enum class Pods : uint8_t { kBound, kLeaving };
  // Which GPUs these pods of the node have, on any route, in order of pod.
  std::vector<Use> UsesOn(const Report& report, Pods pods = Pods::kBound) const;

 private:
  Cluster& cluster_;
  const PlanSink& apply_;
  std::map<std::string, Report> reports_;
  std::map<std::string, Time> read_at_;
  std::set<std::string> troubled_;
  std::set<std::string> suspected_;
  bool cap_stale_ = false;
};

}  // namespace muster
