#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "formats/document.h"
#include "kube/lease_keeper.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

class Leases : public ClusterTest {
 protected:
  // Empty while there is no Lease.
  std::string LeaseField(std::string_view field) {
    const std::optional<ApiObject> lease = api().Find("leases.coordination.k8s.io", "muster");
    return lease ? (*lease)["spec"][field].Scalar() : "";
  }

  // There are five in a lease duration.
  void AwaitRenewals(int count) {
    for (int i = 0; i < count; ++i) {
      const std::string before = LeaseField("renewTime");
      WaitUntil("the lease is renewed", [&] { return LeaseField("renewTime") != before; });
    }
  }

  void AwaitLog(Process& process, const std::string& text) {
    Eventually("the log says " + text, [&] { return process.Log().find(text) != std::string::npos; });
  }

  // It reads its config file on its loop, and opening a pipe blocks until someone writes to it.
  void BlockLoop(Process& muster) {
    const std::filesystem::path pipe = files_.path() / "pipe";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    std::filesystem::rename(pipe, config_);
    muster.Signal(SIGHUP);
  }
  void UnblockLoop() {
    std::ofstream pipe(config_);
    std::filesystem::remove(config_);
    pipe << "{}";
  }

  Process& StartBlockable(const std::string& stuck_after) {
    config_ = files_.Write("config.yaml", "{}");
    return StartMuster(
        {.flags = {"--config=" + config_, "--leader-elect-lease-duration=5s", "--stuck-after=" + stuck_after},
         .leader_elect = true});
  }

  TempDir files_;
  std::string config_;
};

TEST_F(Leases, ABusyLeaderKeepsItsLeaseAndItsTerm) {
  Apply(GpuNodes(1));
  Process& leader = StartBlockable("1h");
  Settle();
  BlockLoop(leader);
  AwaitRenewals(1);
  Apply(PodManifest({.name = "p", .gpus = 1}));
  AwaitRenewals(6);
  EXPECT_EQ(NodeOf("p"), "") << "the loop was not blocked";
  EXPECT_EQ(GetFromMuster("/healthz").status, 200);
  UnblockLoop();
  WaitBound({"p"});
  EXPECT_THAT(leader.Log(), testing::Not(testing::HasSubstr("lost the lease")));
  EXPECT_EQ(leader.Stop(), 0);
}

TEST_F(Leases, ACredentialPluginIsNotRunTwiceAtOnce) {
  const ClusterConfig admin = LoadClusterConfig({.kubeconfig = control_plane().kubeconfig()});
  const std::string runs = files_.path() / "runs";
  const std::string plugin = files_.Write("plugin", fmt::format(R"(echo begin >>{0}; sleep 0.2; echo end >>{0}
echo '{{"apiVersion": "client.authentication.k8s.io/v1", "status": {{"token": "{1}"}}}}')",
                                                                runs, admin.token));
  std::string kubeconfig = ReadTextFile(control_plane().kubeconfig());
  kubeconfig.resize(kubeconfig.find("users:"));
  kubeconfig += fmt::format(
      "users: [{{name: local, user: {{exec: {{apiVersion: client.authentication.k8s.io/v1, "
      "interactiveMode: Never, command: sh, args: ['{}']}}}}}}]",
      plugin);
  AwaitLog(StartMuster({.kubeconfig = files_.Write("kubeconfig", kubeconfig), .leader_elect = true}), "leading");
  EXPECT_EQ(ReadTextFile(runs), "begin\nend\nbegin\nend\n");
}

TEST_F(Leases, AStuckLeaderFailsItsProbeIsReplacedAndWritesNothingOnWaking) {
  Apply(GpuNodes(1));
  Process& stuck = StartBlockable("2s");
  Settle();
  BlockLoop(stuck);
  AwaitLog(stuck, "lost the lease");
  // The first probe already tells the truth.
  const AdminApi::Reply health = GetFromMuster("/healthz");
  EXPECT_EQ(health.status, 503);
  EXPECT_THAT(health.body, testing::HasSubstr("the scheduling loop has been stuck for"));

  // The successor answers to another name, so only the stuck process could bind this pod.
  Apply(PodManifest({.name = "p", .gpus = 1}));
  Process& successor = StartMuster(
      {.flags = {"--scheduler-name=other", "--leader-elect-resource-name=muster", "--leader-elect-lease-duration=1h"},
       .leader_elect = true});
  AwaitLog(successor, "leading");
  UnblockLoop();
  Settle("other");
  EXPECT_EQ(NodeOf("p"), "");
  successor.Stop();
  WaitBound({"p"});
  EXPECT_EQ(stuck.Stop(), 0);
}

TEST_F(Leases, AnOwnerThatSleptThroughTheEndOfItsTermDoesNotLeadUntilTold) {
  EventLoop owner;
  std::atomic<bool> fit = true;
  std::vector<std::string> told;
  LeaseKeeper keeper(
      owner, LoadClusterConfig({.kubeconfig = control_plane().kubeconfig()}),
      {"default", "muster", "me", std::chrono::seconds(5)},
      {.elected = [&](bool after_waiting) { told.emplace_back(after_waiting ? "elected again" : "elected"); },
       .deposed = [&] { told.emplace_back(keeper.leading() ? "deposed, yet leading" : "deposed"); },
       .fit_to_lead = [&] { return fit.load(); }});
  ASSERT_TRUE(owner.RunUntil([&] { return keeper.leading(); }, kPatience));

  // From here the owner's loop does not run.
  fit = false;
  WaitUntil("the term has run out", [&] { return !keeper.leading(); });
  fit = true;
  AwaitRenewals(2);
  EXPECT_FALSE(keeper.leading());

  ASSERT_TRUE(owner.RunUntil([&] { return keeper.leading(); }, kPatience));
  EXPECT_THAT(told, testing::ElementsAre("elected", "deposed", "elected again"));

  bool resigned = false;
  keeper.Resign([&] { resigned = true; });
  EXPECT_FALSE(keeper.leading());
  ASSERT_TRUE(owner.RunUntil([&] { return resigned; }, kPatience));
  EXPECT_EQ(LeaseField("holderIdentity"), "");
}

}  // namespace
}  // namespace muster
