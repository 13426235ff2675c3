// The dashboard in a real browser, and the metrics under promtool.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <regex>
#include <string>

#include "formats/document.h"
#include "kube/client.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class DashboardTest : public ClusterTest {
 protected:
  // Check IsSkipped and HasFailure next.
  static void Need(const std::string& program) {
    if (FindProgram(program)) return;
    if (std::getenv("CI") != nullptr) FAIL() << "CI needs " << program;
    GTEST_SKIP() << "no " << program << "; `./dev test` installs it";
  }

  // The file fills the cluster and starts Muster by itself.
  void RunBrowserTests(const std::string& file) {
    for (const char* program : {"chromium", "node"}) Need(program);
    if (IsSkipped() || HasFailure()) return;
    const CommandResult result =
        RunCommand({*FindProgram("node"), "tests/browser/" + file},
                   {"KUBECONFIG=" + control_plane().kubeconfig(), "MUSTER_PROGRAM=" + BuiltProgram("muster")});
    EXPECT_EQ(result.status, 0) << result.output;
  }

  // A 4-GPU gang runs, a pod has been preempted for it, and one waits.
  void StartBusyCluster() {
    Apply(GpuNodes(1) + R"(
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: rush}, value: 9}
---
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {guarantee: {nvidia.com/gpu: 4}}}
)");
    RunOn("n1", {.name = "low", .gpus = 8, .labels = {{"muster.dev/queue", "team"}}});
    StartMuster();
    Apply(
        PodManifest(
            {.name = "high", .gpus = 4, .labels = {{"muster.dev/queue", "team"}}, .spec = "priorityClassName: rush"}) +
        PodManifest({.name = "huge", .gpus = 9}));
    WaitBound({"high"});
    WaitForReason("huge");
  }

  // As a caller from elsewhere would be seen.
  int StatusByName(const std::string& path, const std::string& token = {}) {
    EventLoop loop;
    // The client keeps a token of its own off plain HTTP.
    ClusterConfig config{.server = "http://" + muster_address(), .impersonation = {{"Host", "muster.example"}}};
    if (!token.empty()) config.impersonation.emplace_back("Authorization", "Bearer " + token);
    return ApiClient(loop, config).Call({.path = path}).status;
  }

  std::string TokenOf(const std::string& account) {
    Apply(fmt::format("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {}}}}}", account));
    const std::string path = fmt::format("/api/v1/namespaces/default/serviceaccounts/{}/token", account);
    return std::string(ApiObject(api().MustCall("POST", path, "{}"))["status"]["token"].String());
  }
};

TEST_F(DashboardTest, ShowsEveryViewOfABusyCluster) { RunBrowserTests("dashboard_views.test.js"); }
TEST_F(DashboardTest, CountsGpusAsTheyAre) { RunBrowserTests("dashboard_figures.test.js"); }
TEST_F(DashboardTest, TellsOfOutagesAndOfTheLeader) { RunBrowserTests("dashboard_outages.test.js"); }

TEST_F(DashboardTest, SnapshotHasNodesQueuesWaitingGangsAndEvictions) {
  StartBusyCluster();
  const auto settled =
      AllOf(HasSubstr(R"("waitingGangs":1,"waitingPods":1)"), HasSubstr(R"("pod":"default/high")"),
            HasSubstr(R"("used":4,"promised":0,"waiting":0,"guarantee":4)"), HasSubstr(R"("job":"pod default/huge")"),
            HasSubstr("no node is large enough"), ContainsRegex(R"("pod":"default/low",[^}]*"message":"Preempted by)"));
  Eventually("the snapshot settles", [&] { return testing::Value(GetFromMuster("/api/v1/snapshot").body, settled); });
}

TEST_F(DashboardTest, OpensOnlyProbesAndMetricsToStrangers) {
  const std::string viewer = TokenOf("viewer");
  const std::string nobody = TokenOf("nobody");
  Apply(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: pod-lister},
 rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: pod-lister},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pod-lister},
 subjects: [{kind: ServiceAccount, name: viewer, namespace: default}]}
)");
  Process& muster = StartMuster({.flags = {"--log-level=debug"}});
  WaitUntilMusterIsReady();
  for (const char* path : {"/healthz", "/readyz", "/metrics"}) EXPECT_EQ(StatusByName(path), 200) << path;
  for (const char* path : {"/", "/app.js", "/style.css"}) EXPECT_EQ(StatusByName(path), 401) << path;
  for (const std::string route : {"snapshot", "status", "cluster", "node", "jobs", "job?name=a", "timeline", "teams"})
    EXPECT_EQ(StatusByName("/api/v1/" + route), 401) << route;
  Eventually("a viewer gets in", [&] { return StatusByName("/api/v1/snapshot", viewer) == 200; });
  Eventually("an account with no role is forbidden", [&] { return StatusByName("/api/v1/snapshot", nobody) == 403; });
  Eventually("a made-up token is refused", [&] { return StatusByName("/api/v1/snapshot", "made-up") == 401; });
  EXPECT_THAT(muster.Log(), AllOf(Not(HasSubstr(viewer)), Not(HasSubstr("made-up"))));
}

TEST_F(DashboardTest, MetricsPassPromtoolAndCoverTheRulesAndPanels) {
  Need("promtool");
  if (IsSkipped() || HasFailure()) return;
  StartBusyCluster();
  const auto settled = AllOf(HasSubstr("\nmuster_waiting_gangs 1\n"), HasSubstr("\nmuster_waiting_pods 1\n"),
                             HasSubstr("muster_queue_used{queue=\"team\",resource=\"nvidia.com/gpu\"} 4\n"),
                             HasSubstr("muster_holds{kind=\"preemption\"} 0\n"),
                             HasSubstr("muster_evictions_total{outcome=\"accepted\",reason=\"Preempted\"} 1\n"));
  std::string metrics;
  Eventually("the gauges settle", [&] { return testing::Value(metrics = GetFromMuster("/metrics").body, settled); });
  const TempDir dir;
  const std::string promtool = *FindProgram("promtool");
  const auto expect_pass = [](const CommandResult& result) { EXPECT_EQ(result.status, 0) << result.output; };
  expect_pass(RunCommand({"sh", "-c", R"("$0" check metrics < "$1")", promtool, dir.Write("metrics", metrics)}));
  expect_pass(RunCommand({promtool, "check", "rules", "deploy/monitoring/alerts.yaml"}));

  const std::string grafana = ReadTextFile("deploy/monitoring/grafana.json");
  const ApiObject board(grafana);
  std::string rules = "groups:\n- name: panels\n  rules:\n";
  int queries = 0;
  for (const Json& panel : board["panels"].Items()) {
    for (const Json& target : panel["targets"].Items())
      rules += fmt::format("  - {{record: q{}, expr: {}}}\n", ++queries, target["expr"].Dump());
  }
  EXPECT_GT(queries, 10);
  rules = std::regex_replace(rules, std::regex(R"(\$__rate_interval)"), "5m");
  expect_pass(RunCommand({promtool, "check", "rules", dir.Write("panels.yaml", rules)}));

  const std::string text = grafana + ReadTextFile("deploy/monitoring/alerts.yaml");
  const std::regex metric("muster_[a-z_]+");
  for (std::sregex_iterator name(text.begin(), text.end(), metric), end; name != end; ++name) {
    EXPECT_THAT(metrics, ContainsRegex('\n' + name->str() + "[ {]"));
  }
}

}  // namespace
}  // namespace muster
