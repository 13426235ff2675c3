#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/control_plane.h"

namespace muster {

// A real kubelet and containerd, with a stand-in for NVIDIA's driver that shows four GPUs.
class RealNode {
 public:
  RealNode(ControlPlane& control_plane, int number);

  const std::string& name() const { return name_; }
  // UUIDs, by minor number.
  const std::vector<std::string>& gpus() const { return gpus_; }
  // Where one of the node's files under /run, /var/lib or /var/log is found from outside it.
  std::filesystem::path Path(const std::string& on_node) const { return folder_.string() + on_node; }
  Process& kubelet() { return *kubelet_; }

  // Makes this GPU throttle, and the others cool. Empty cools them all.
  void Overheat(const std::string& uuid) const;
  // By SIGKILL. `id` is as in a pod's status.
  void KillContainer(std::string_view id) const;

 private:
  std::string name_;
  std::vector<std::string> gpus_;
  std::filesystem::path folder_;
  std::unique_ptr<Process> kubelet_;
};

// Every part of Kubernetes but kube-proxy and DNS, with two nodes that are Ready when the constructor returns.
// Throws unless it is inside the sandbox of run.sh.
class RealCluster {
 public:
  RealCluster();

  ControlPlane& control_plane() { return *control_plane_; }
  std::vector<RealNode>& nodes() { return nodes_; }
  RealNode& Node(std::string_view name);

 private:
  std::unique_ptr<ControlPlane> control_plane_;
  std::unique_ptr<Process> controller_manager_;
  std::unique_ptr<Process> kube_scheduler_;
  std::vector<RealNode> nodes_;
};

// Returns its output. Throws, with that, if it fails.
std::string MustRun(const std::vector<std::string>& command, std::vector<std::string> environment = {});

}  // namespace muster
