// What the gauges and views show when something is wrong.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <chrono>
#include <string>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;

class Incidents : public ClusterTest {
 protected:
  void WaitForSample(const std::string& sample) {
    Eventually(sample, [&] { return GetFromMuster("/metrics").body.find('\n' + sample + '\n') != std::string::npos; });
  }
  void AgentLastSpoke(std::chrono::seconds ago) {
    api().PatchStatus(
        "nodes", "n1",
        fmt::format("status: {{conditions: [{{type: GpuQuarantined, status: 'False', lastHeartbeatTime: '{}'}}]}}",
                    FormatTime(WallTime() - ago)));
  }
};

TEST_F(Incidents, ADeadAgentIsCountedAndItsGpusAreUnknown) {
  using namespace std::chrono_literals;
  Apply(GpuNodes(1, 3) + R"(
---
apiVersion: muster.dev/v1
kind: GpuNode
metadata: {name: n1}
status:
  gpus:
    - {uuid: GPU-0, model: T4, memory: 8Gi, health: Healthy}
    - {uuid: GPU-1, model: T4, memory: 8Gi, health: Suspect, cause: Throttled}
    - {uuid: GPU-2, model: T4, memory: 8Gi, health: Suspect, cause: BurnInPending})");
  AgentLastSpoke(0s);
  StartMuster();
  WaitForSample("muster_silent_agents 0");
  WaitForSample(R"(muster_unhealthy_gpus{health="suspect"} 1)");
  const auto table = [&] {
    return RunCommand({BuiltProgram("muster"), "gpus", "--kubeconfig=" + control_plane().kubeconfig()}).output;
  };
  EXPECT_THAT(table(), HasSubstr("Healthy"));

  // Nothing happens in the cluster when the silence grows too long.
  AgentLastSpoke(15min - 4s);
  WaitForSample("muster_silent_agents 1");
  const auto unknown = testing::AllOf(HasSubstr("Unknown"), HasSubstr("Suspect"), testing::Not(HasSubstr("Healthy")));
  EXPECT_THAT(table(), unknown);
  EXPECT_THAT(GetFromMuster("/api/v1/snapshot").body, unknown);
}

TEST_F(Incidents, GaugesCountWhatIsStuck) {
  Apply(GpuNodes(1) + PodManifest({.name = "missed", .annotations = {{"muster.dev/gpu-fraction", "0.5"}}}) +
        PodManifest({.name = "huge", .gpus = 9}) + R"(
---
{apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: big},
 spec: {ttl: 1h, owners: {matchLabels: {a: b}}, shapes: [{count: 2, requests: {nvidia.com/gpu: 8}}]}})");
  StartMuster({.config = "rescheduling: {load: {target: {cpu: 70}}}"});
  for (const char* sample :
       {"muster_missed_webhook_pods 1", "muster_pending_reservations 1", "muster_lost_load_sources 1"})
    WaitForSample(sample);
  api().Delete("pods", "missed");
  Apply(NodeManifest({.name = "n2"}));
  for (const char* sample : {"muster_missed_webhook_pods 0", "muster_pending_reservations 0"}) WaitForSample(sample);
}

TEST(Alerts, FireForIncidents) {
  const std::optional<std::string> promtool = FindProgram("promtool");
  if (!promtool) GTEST_SKIP() << "needs promtool";
  const CommandResult result = RunCommand({*promtool, "test", "rules", "tests/e2e/incident_alerts.yaml"});
  EXPECT_EQ(result.status, 0) << result.output;
}

}  // namespace
}  // namespace muster
