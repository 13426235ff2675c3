#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/node/cluster.h"
#include "tests/node/kubelet_plugins.h"

namespace muster {

using Words = std::vector<std::string>;
// UUIDs by the name of a pod.
using GpusByPod = std::map<std::string, std::set<std::string>>;

// A pod of Muster's whose one container prints its GPUs, and runs until it is stopped.
struct Worker {
  std::string limits, labels, annotations;  // Entries of a YAML flow mapping.
  std::string script = "sleep 1d & wait";   // It finds the test's shared folder at /shared.
};
std::string WorkerPod(const std::string& name, const Worker& worker);
// An indexed Job that is one gang, and that one failed pod fails.
std::string WorkerJob(const std::string& name, int pods, Worker worker);

// A test on real nodes, where the chart is installed and its pods are ready. No plugin serves the GPUs yet.
// All tests share the cluster. A failure prints the pods, the warnings, and the logs of Muster and the kubelets.
class NodeTest : public testing::Test {
 protected:
  static constexpr char kSystem[] = "muster-system";

  void SetUp() override;
  void TearDown() override;

  static RealCluster& cluster();
  static AdminApi& api() { return cluster().control_plane().api(); }
  // Runs kubectl, helm or muster as an administrator, and returns its output. Throws if it fails.
  static std::string Admin(const Words& command);
  static void Eventually(const std::string& what, const std::function<bool()>& done);

  // These return once the chart's pods are all new and ready.
  static void InstallChart(const std::string& chart, const Words& flags = {});
  static void UpgradeChart(const Words& flags);
  static void AwaitRollout();
  // The pods of `scheduler` or of `agent`.
  static std::vector<ApiObject> PodsOf(const std::string& component);
  // The Lease's holder, which begins with its pod's name.
  static std::string Leader();

  void StartDevicePlugins();

  // A Job's running pods are those that are not being deleted.
  static ApiObject AwaitRunning(const std::string& pod);
  static std::vector<ApiObject> AwaitRunningJob(const std::string& job, size_t pods);
  static void AwaitWaiting(const std::string& pod);
  static void AwaitComplete(const std::string& job);
  static std::string LogOf(const ApiObject& pod);
  // What the workers found in NVIDIA_VISIBLE_DEVICES.
  static GpusByPod SeenInContainers(const std::vector<ApiObject>& pods);
  // Until the agents name exactly these users in their GpuNodes, and `muster gpus` exactly these holders.
  static void ExpectReported(const GpusByPod& expected);

  // A folder that all nodes have, as with a network file system. Each test starts with it empty.
  static std::filesystem::path SharedFolder() { return "/dev/shm/shared"; }

  std::deque<StandInDevicePlugin> device_plugins_;
  std::deque<StandInDraDriver> dra_drivers_;

 private:
  static void PrintState();
};

// Tries with a dry run.
bool WebhookSeesAPod(AdminApi& api);
// Of a pod with one container.
Json ContainerStatus(const ApiObject& pod);
std::string NodeName(const ApiObject& pod);
// All that stand in the text.
std::set<std::string> UuidsIn(std::string_view text);

}  // namespace muster
