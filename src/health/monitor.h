#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "health/history.h"
#include "health/record.h"
#include "health/sample.h"
#include "health/warnings.h"

namespace muster {

struct HealthPolicy {
  Duration interval = std::chrono::seconds(5);         // Between samples.
  Duration throttle_window = std::chrono::minutes(2);  // Widened to hold three samples.
  Duration clean_period = std::chrono::minutes(10);    // Doubles with each relapse.
  bool burn_in = false;                                // A GPU must pass one to return.
  bool single_sample = false;                          // No second sample will come to confirm the first.
  std::string boot = "unknown";                        // Tells a restart of the agent from one of the node.
};

struct BurnInResult {
  enum class Outcome : uint8_t { kFinished, kFailed, kInconclusive, kAbandoned };
  Outcome outcome = Outcome::kFinished;
  std::string detail;
  std::optional<double> throughput;
  Time started;

  bool conclusive() const { return outcome == Outcome::kFinished || outcome == Outcome::kFailed; }
};

// Turns the samples of one node's GPUs into verdicts. Pure: no I/O and no clock. Not thread-safe.
// Only readings move a verdict. Time in which there were none counts neither as throttled nor as clean.
class HealthMonitor {
 public:
  explicit HealthMonitor(const HealthPolicy& policy);

  // Carries on from an earlier run. A clean period under way starts again.
  void Restore(const std::string& uuid, const HealthRecord& record);

  // One sample for each GPU that could be read. Costs O(GPUs * (GPUs + samples in a window)).
  void Observe(Time now, std::span<const GpuSample> samples);
  // The source listed its GPUs, and this known one was not among them.
  void ObserveAbsent(Time now, const std::string& uuid);
  // A job has slowed on this GPU, which makes a known one Suspect. With burn-ins, it stays so until it has had one.
  void Accuse(Time now, const std::string& uuid, const std::string& job, const Finding& finding);
  // The pod that accused it is up to speed again. Counts for the next sample.
  void Vouch(const std::string& uuid);
  // Over the last window; empty for an unknown GPU.
  GpuLoad LoadOf(Time now, const std::string& uuid) const;

  // Makes it BurnInPending until a burn-in ends, unless it is quarantined or has passed one since the node booted.
  void HoldUntilTested(Time now, const std::string& uuid);
  void LiftHold(Time now, const std::string& uuid);
  // Since when, by UUID.
  std::map<std::string, Time> Holds() const;

  // Accused by a job; or quarantined, clean for long enough, and waiting only for a burn-in.
  bool AwaitsBurnIn(const std::string& uuid) const;
  // Judges burn-ins that ran side by side: on throttling, and on throughput against the GPU's best and like GPUs'.
  void FinishBurnIns(Time now, const std::map<std::string, BurnInResult>& results);

  // An administrator vouches for the GPU: it is Healthy, and its present links and error count are the new normal.
  void Release(Time now, const std::string& uuid);
  // It is gone for good, and so are the others' NVLinks to it.
  void Forget(const std::string& uuid);

  // These require that the GPU was restored or observed.
  bool Gone(const std::string& uuid) const { return gpus_.at(uuid).absences > 0; }
  const HealthRecord& record(const std::string& uuid) const { return gpus_.at(uuid).record; }
  // The record as it is published: a hold hides any lesser suspicion.
  HealthRecord Verdict(const std::string& uuid) const;

 private:
  struct Tracked {
    HealthRecord record;
    SampleHistory history;
    std::optional<LoadTrend> trend;
    Duration clean{};
    Duration overheating{};  // Without a break.
    int absences = 0;        // Samples in a row.
    int narrow_links = 0;    // Likewise.
    bool passing_doubt = false;
    bool link_in_doubt = false;  // It narrowed, and has not been seen whole since.
    // An XID of unknown age, until the GPU is seen to work; and how long it has idled instead.
    std::optional<Finding> old_xid;
    Duration idle{};
    std::optional<Time> held_since;
    bool vouched = false;
    bool untestable = false;  // The burn-in for the present accusation could not run.
  };

  Tracked& Track(const std::string& uuid);
  void Judge(Time now, Tracked& gpu, Coverage covers);
  std::optional<Finding> FindFault(Time now, Tracked& gpu, Coverage covers) const;
  std::optional<Finding> ConfirmOldXid(Tracked& gpu, Coverage covers) const;
  std::optional<Finding> FindWarning(Time now, Tracked& gpu, Coverage covers) const;
  std::optional<Finding> FindBurnInFault(Time now, const Tracked& gpu, const BurnInResult& result) const;
  void Recover(Time now, Tracked& gpu, Coverage covers) const;
  bool AwaitsTrial(const Tracked& gpu) const;
  void PassBurnIn(Time now, Tracked& gpu) const;
  Duration CleanPeriodOf(const HealthRecord& record) const;
  int confirmations() const { return policy_.single_sample ? 1 : 2; }
  Duration trend_step() const { return policy_.throttle_window / 2; }

  static void Meet(Time now, Tracked& gpu, const GpuSample& sample);
  static void Quarantine(Time now, Tracked& gpu, const Finding& finding);
  static void Suspect(Time now, Tracked& gpu, const Finding& finding);
  static void Acquit(Tracked& gpu);
  static void EndHold(Time now, Tracked& gpu);
  static void Enter(Time now, Tracked& gpu, GpuHealth health, const Finding& finding);

  HealthPolicy policy_;
  std::map<std::string, Tracked> gpus_;
};

}  // namespace muster
