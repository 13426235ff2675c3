#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "kube/client.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Not;

class RunProcess : public ClusterTest {
 protected:
  Process& StartReplica(const std::string& lease_duration) {
    return StartMuster({.flags = {"--leader-elect-lease-duration=" + lease_duration}, .leader_elect = true});
  }

  void WaitForLog(Process& process, const std::string& text) {
    Eventually("the log says " + text, [&] { return process.Log().find(text) != std::string::npos; });
  }

  // From the latest process.
  ApiResponse Fetch(const std::string& path) {
    EventLoop loop;
    return ApiClient(loop, {.server = "http://" + muster_address()}).Call({.path = path});
  }
};

TEST_F(RunProcess, ServesProbesAndMetricsAndLogsJson) {
  Apply(GpuNodes(1) + PodManifest({.name = "p", .gpus = 1}));
  Process& muster = StartMuster({.flags = {"--log-format=json", "--log-level=debug"}});
  WaitForEvent("p", "Scheduled");
  EXPECT_EQ(Fetch("/healthz").status, 200);
  EXPECT_EQ(Fetch("/readyz").status, 200);
  EXPECT_THAT(Fetch("/metrics").body, HasSubstr("muster_binds_total{outcome=\"bound\"} 1\n"));
  EXPECT_EQ(muster.Stop(), 0);
  const std::string log = muster.Log();
  EXPECT_EQ(ApiObject(log.substr(0, log.find('\n')))["level"].String(), "info");
  EXPECT_THAT(log, Not(HasSubstr(LoadClusterConfig({.kubeconfig = control_plane().kubeconfig()}).token)));
}

TEST_F(RunProcess, SaysWhyItCannotStart) {
  const auto kubeconfig = [&](const std::string& name, const std::string& cluster) {
    return control_plane().dir().Write(name,
                                       "current-context: c\ncontexts: [{name: c, context: {cluster: k}}]\n"
                                       "clusters: [{name: k, cluster: {" +
                                           cluster + "}}]");
  };
  const struct {
    std::string kubeconfig;
    int status;
    const char* message;
  } cases[] = {
      {kubeconfig("no-server", ""), 2, "no-server:3:"},
      {kubeconfig("no-authority", fmt::format("server: '{}'", control_plane().url())), 1, "is not trusted"},
      {control_plane().KubeconfigWithToken("wrong"), 1, "refused the credentials"},
  };
  for (const auto& c : cases) {
    Process& muster = StartMuster({.kubeconfig = c.kubeconfig});
    EXPECT_EQ(muster.Wait(), c.status);
    EXPECT_THAT(muster.Log(), HasSubstr(c.message));
  }
}

TEST_F(RunProcess, AStandbyTakesOverOnSigterm) {
  Apply(GpuNodes(2) + PodManifest({.name = "before", .gpus = 8}));
  Process& leader = StartReplica("1h");
  WaitBound({"before"});
  WaitForLog(StartReplica("1h"), "standing by");
  Eventually("the standby is ready", [&] { return Fetch("/readyz").ok(); });
  EXPECT_THAT(Fetch("/metrics").body, HasSubstr("\nmuster_leader 0"));
  EXPECT_EQ(leader.Stop(), 0);
  Apply(PodManifest({.name = "after", .gpus = 8}));
  WaitBound({"after"});
  EXPECT_NE(NodeOf("before"), NodeOf("after"));
}

TEST_F(RunProcess, ALeaderThatWasPausedWritesNothingUntilItLeadsAgain) {
  Apply(GpuNodes(1));
  Process& paused =
      StartMuster({.flags = {"--leader-elect-lease-duration=6s", "--log-level=debug"}, .leader_elect = true});
  WaitForLog(paused, "leading");
  WaitForLog(paused, "has been read");
  paused.Signal(SIGSTOP);
  // The successor answers to another name, so only the paused process could bind this pod.
  Apply(PodManifest({.name = "p", .gpus = 1}));
  Process& successor = StartMuster(
      {.flags = {"--scheduler-name=other", "--leader-elect-resource-name=muster", "--leader-elect-lease-duration=1h"},
       .leader_elect = true});
  WaitForLog(successor, "leading");
  paused.Signal(SIGCONT);
  WaitForLog(paused, "standing by");
  Settle("other");
  EXPECT_EQ(NodeOf("p"), "");
  successor.Stop();
  WaitBound({"p"});
}

TEST_F(RunProcess, OutlastsARestartOfTheApiServer) {
  UseOwnControlPlane();
  Apply(GpuNodes(1) + PodManifest({.name = "before", .gpus = 1}));
  StartReplica("15s");
  WaitBound({"before"});
  control_plane().StopApiServer();
  control_plane().StartApiServer();
  Apply(PodManifest({.name = "after", .gpus = 1}));
  WaitBound({"after"});
}

TEST_F(RunProcess, TheDefinitionsRefuseBadSpecs) {
  const std::string queue = "{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {";
  const std::string reservation =
      "{apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: r}, spec: {owners: {}, shapes: [{requests: "
      "{cpu: 1}}], ";
  const struct {
    std::string manifest;
    const char* message;
  } cases[] = {
      {queue + "weight: 0}}", "spec.weight"},
      {queue + "limit: {cpu: lots}}}", "spec.limit.cpu"},
      {queue + "guarantee: {cpu: -1}}}", "spec.guarantee.cpu"},
      {reservation + "queue: q}}", "either expiry or ttl"},
      {reservation + "ttl: soon}}", "spec.ttl"},
      {reservation + "start: '2031-01-01T00:00:00Z', expiry: '2030-01-01T00:00:00Z'}}", "after start"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { Apply(c.manifest); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(c.message)));
  }
  Apply(queue + "limit: {cpu: 1500m, nvidia.com/gpu: 8}}}");
  Apply(reservation + "ttl: 1h30m}}");
}

}  // namespace
}  // namespace muster
