#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulator/scenario.h"
#include "tests/e2e/fixture.h"

namespace muster {

// A scenario's world made of the test's API server and kubelets, and of `muster run`, which it starts.
class RealWorld : public World {
 public:
  RealWorld(ClusterTest& cluster, const Scenario& scenario);

  std::string Apply(const Json& object) override;
  void Patch(const ObjectRef& object, const Json& patch) override;
  void Delete(const ObjectRef& object) override;
  void SetSlow(const std::string& pod, Slowness what, bool slow) override;
  // By SIGKILL.
  void RestartScheduler() override;

  Pace pace() const override;
  Time Now() const override;
  bool Step(Time limit) override;

  const PodsByPath& Pods() override;
  std::optional<ObjectStatus> StatusOf(const ObjectRef& object) override;
  bool IsSuspended(const ObjectRef& workload) override;
  std::vector<ClusterEvent> Events() override;

 private:
  void StartScheduler();
  void KeepOrder(std::string_view kind);

  ClusterTest& cluster_;
  AdminApi& api_;
  MusterOptions options_;
  std::string scheduler_name_;
  Process* scheduler_ = nullptr;
  bool counts_budgets_ = false;
  std::string last_kind_;
  Time last_write_;
  PodsByPath pods_;
};

}  // namespace muster
