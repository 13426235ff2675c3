// `muster run --dry-run`, and reloading the config file.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "tests/e2e/fixture.h"
#include "tests/support/fault_proxy.h"

namespace muster {
namespace {

class WatchedRun : public ClusterTest {
 protected:
  void WaitForLine(Process& process, const std::string& text) {
    Eventually("it prints " + text, [&] { return process.Log().find(text) != std::string::npos; });
  }
};
using DryRunMode = WatchedRun;
using ConfigReloading = WatchedRun;

TEST_F(DryRunMode, GoesOnAsIfItHadActedAndOnlyReads) {
  Apply(GpuNodes(2) + "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}");
  RunOn("n1", {.name = "low", .gpus = 8});
  Apply(PodManifest({.name = "first", .gpus = 8, .spec = "priorityClassName: high"}));
  FaultProxy proxy(control_plane());
  Process& muster = StartMuster({.flags = {"--dry-run"},
                                 .config = "holds: {taintNodes: true}",
                                 .kubeconfig = proxy.kubeconfig(),
                                 .leader_elect = true});
  WaitForLine(muster, "bind    default/first on n2");
  Apply(PodManifest({.name = "second", .gpus = 8, .spec = "priorityClassName: high"}));
  WaitForLine(muster, "evict   default/low");
  WaitForLine(muster, "bind    default/second on n1");

  // The victim is still there, and must not come back into the count.
  api().Patch("pods", "low", "metadata: {labels: {changed: 'yes'}}");
  Apply(PodManifest({.name = "third", .gpus = 8}));
  WaitForLine(muster, "wait    default/third");
  api().Delete("pods", "second");
  WaitForLine(muster, "bind    default/third on n1");

  EXPECT_EQ(muster.Stop(), 0);
  EXPECT_GT(proxy.Count([](const ProxiedRequest& request, ProxyFault) { return request.watch(); }), 0);
  EXPECT_EQ(proxy.Count([](const ProxiedRequest& request, ProxyFault) { return request.method != "GET"; }), 0);
}

TEST_F(DryRunMode, FollowsTheSchedulerThatReallyBinds) {
  Apply(GpuNodes(2) + PodManifest({.name = "a", .gpus = 8, .scheduler = "volcano"}));
  Process& muster = StartMuster({.flags = {"--dry-run", "-o", "json", "--scheduler-name=volcano"}});
  WaitForLine(muster, R"("action":"bind","kind":"Pod","object":"default/a","node":"n1"})");
  api().MustCall("POST", "/api/v1/namespaces/default/pods/a/binding",
                 R"({"metadata": {"name": "a"}, "target": {"name": "n2"}})");
  Apply(PodManifest({.name = "b", .gpus = 8, .scheduler = "volcano"}));
  WaitForLine(muster, R"("object":"default/b","node":"n1"})");
}

TEST_F(ConfigReloading, FollowsEveryWayOfChangingTheFileAndOutlastsABadOne) {
  namespace fs = std::filesystem;
  const TempDir dir;
  const fs::path file = dir.path() / "config.yaml";
  const auto answering_to = [](const std::string& name) { return fmt::format("schedulerNames: [{}]\n", name); };
  // As the kubelet updates a mounted ConfigMap.
  const auto publish = [&](const std::string& name) {
    fs::create_directory(dir.path() / name);
    dir.Write(name + "/config.yaml", answering_to(name));
    fs::create_directory_symlink(name, dir.path() / "..data_tmp");
    fs::rename(dir.path() / "..data_tmp", dir.path() / "..data");
  };
  const auto expect_answers_to = [&](const std::string& name) {
    Apply(PodManifest({.name = name, .scheduler = name}));
    WaitBound({name});
  };
  publish("first");
  fs::create_symlink("..data/config.yaml", file);
  Apply(GpuNodes(1));
  Process& muster = StartMuster({.flags = {"--config=" + file.string()}});
  expect_answers_to("first");

  for (const char* name : {"swapped", "swapped-again"}) {
    publish(name);
    expect_answers_to(name);
  }
  dir.Write("config.yaml", answering_to("rewritten"));
  expect_answers_to("rewritten");
  fs::rename(dir.Write("new.yaml", answering_to("renamed")), file);
  expect_answers_to("renamed");

  dir.Write("config.yaml", answering_to("never") + "gangTimeout: soon\n");
  WaitForLine(muster, "the previous configuration stays in force: " + file.string() + ":2:");
  Settle("renamed");
  EXPECT_THAT(GetFromMuster("/metrics").body, testing::HasSubstr("\nmuster_config_invalid 1"));

  // A file that is still open has announced nothing.
  std::ofstream unclosed(file);
  unclosed << answering_to("signalled") << std::flush;
  muster.Signal(SIGHUP);
  expect_answers_to("signalled");
  EXPECT_THAT(GetFromMuster("/metrics").body, testing::HasSubstr("\nmuster_config_invalid 0"));
}

}  // namespace
}  // namespace muster
