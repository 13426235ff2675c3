#include "tests/node/cluster.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "tests/support/wait.h"

namespace muster {
namespace {

constexpr int kNodeCount = 2;
constexpr int kGpusPerNode = 4;

// As the machine's own root, a kubelet would rewrite its sysctls and cgroups.
void RequireSandbox() {
  uint32_t inside = 0, outside = 0;
  std::ifstream("/proc/self/uid_map") >> inside >> outside;
  if (outside == 0 || std::getenv("MUSTER_SANDBOX") == nullptr) {
    throw std::runtime_error("these tests run only in a sandbox; use `./dev test node` or tests/node/run.sh");
  }
}

}  // namespace

std::string MustRun(const std::vector<std::string>& command, std::vector<std::string> environment) {
  CommandResult result = RunCommand(command, std::move(environment));
  if (result.status != 0)
    throw std::runtime_error(fmt::format("{} failed:\n{}", fmt::join(command, " "), result.output));
  return std::move(result.output);
}

RealNode::RealNode(ControlPlane& control_plane, int number)
    : name_(fmt::format("node-{}", number)), folder_(control_plane.dir().path() / name_) {
  for (int minor = 0; minor < kGpusPerNode; ++minor) {
    gpus_.push_back(fmt::format("GPU-{:08}-0000-0000-0000-{:012}", number, minor));
  }
  std::filesystem::create_directories(Path("/run/driver"));
  std::filesystem::copy(BuiltProgram("libnvml_stand_in.so"), Path("/run/driver/nvml.so"));
  Overheat({});
  kubelet_ = control_plane.Start({"node.sh", std::to_string(number), folder_, control_plane.kubeconfig()});
}

void RealNode::Overheat(const std::string& uuid) const {
  std::string readings;
  for (const std::string& gpu : gpus_) {
    readings += fmt::format("{} utilization=99{}\n", gpu, gpu == uuid ? " temperature=92 events=0x20" : "");
  }
  // In one step, since the agent may be reading.
  std::ofstream(Path("/run/driver/next")) << readings;
  std::filesystem::rename(Path("/run/driver/next"), Path("/run/driver/gpus"));
}

void RealNode::KillContainer(std::string_view id) const {
  MustRun({"ctr", "--address", Path("/run/containerd/containerd.sock"), "--namespace=k8s.io", "task", "kill",
           "--signal=SIGKILL", std::string(id.substr(id.rfind('/') + 1))});
}

RealCluster::RealCluster() {
  RequireSandbox();
  MustRun({"network.sh", std::to_string(kNodeCount)});
  control_plane_ = std::make_unique<ControlPlane>(ControlPlaneOptions{.real_nodes = true});
  for (int number = 1; number <= kNodeCount; ++number) nodes_.emplace_back(*control_plane_, number);
  // In a cluster, kube-proxy takes a moment to follow a Service's pods.
  controller_manager_ = control_plane_->StartControllerManager("*", {"--endpointslice-updates-batch-period=1s"});
  kube_scheduler_ = control_plane_->StartKubeScheduler();

  AdminApi& api = control_plane_->api();
  api.Apply("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}");
  for (RealNode& node : nodes_) {
    const auto ready = [&] {
      if (!node.kubelet().Running()) throw std::runtime_error(node.name() + " ended:\n" + node.kubelet().LogTail());
      const auto object = api.Find("nodes", node.name());
      return object && object->Condition("Ready")["status"].String() == "True" && !(*object)["spec"]["taints"];
    };
    WaitUntil(node.name() + " is ready", ready, 3 * kPatience);
  }
  WaitUntil("pods may be created", [&] { return api.Find("serviceaccounts", "default").has_value(); });
}

RealNode& RealCluster::Node(std::string_view name) {
  const auto node = std::ranges::find(nodes_, name, &RealNode::name);
  if (node == nodes_.end()) throw std::runtime_error(fmt::format("there is no node called '{}'", name));
  return *node;
}

}  // namespace muster
