#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/support/api.h"
#include "tests/support/process.h"

namespace muster {

// A program of the control plane, from KUBEBUILDER_ASSETS, PATH or where `./dev` installs it.
std::optional<std::string> FindProgram(const std::string& name);

struct ControlPlaneOptions {
  std::string feature_gates;  // As for --feature-gates. Every component gets them.
  std::vector<std::string> api_server_flags;
  // For a sandbox with a network of its own and every controller: the API server listens at the address of the Service
  // `kubernetes`, 10.0.0.1:443, and reaches kubelets and webhooks at theirs.
  bool real_nodes = false;
};

// A real etcd and kube-apiserver on free loopback ports, ready when the constructor returns. They end with this object
// or with its thread. Costs about 3 seconds. Everything throws on failure.
class ControlPlane {
 public:
  explicit ControlPlane(ControlPlaneOptions options = {});

  AdminApi& api() { return *api_; }
  // The path of an administrator's kubeconfig.
  const std::string& kubeconfig() const { return kubeconfig_; }
  // Writes a kubeconfig for another identity, such as a ServiceAccount, and returns its path.
  std::string KubeconfigWithToken(const std::string& token);
  const std::string& url() const { return url_; }
  const TempDir& dir() const { return dir_; }

  // Kills the API server, and starts it on the same port with the same data.
  void StopApiServer() { api_server_.reset(); }
  void StartApiServer();
  Process& api_server() { return *api_server_; }

  // Drops all history but the present.
  void CompactEtcd();

  // Saves all objects, and goes back to what was saved. Both restart etcd and the API server.
  void SaveState();
  void RestoreState();

  // Deletes every object made since the start or the last KeepCurrentObjects. Namespaces stay, without their labels.
  void Wipe();
  void KeepCurrentObjects();

  // Starts any program, with a log file of its own.
  std::unique_ptr<Process> Start(const std::vector<std::string>& command);
  // The real kube-scheduler, with its rate limit lifted. `config` is further top-level YAML of its configuration.
  std::unique_ptr<Process> StartKubeScheduler(const std::string& config = {});
  // The real kube-controller-manager, running only these controllers:
  // `job-controller,persistentvolume-binder-controller`.
  std::unique_ptr<Process> StartControllerManager(const std::string& controllers, std::vector<std::string> flags = {});

 private:
  void StartEtcd();
  void RestartAfterCopying(const std::string& from, const std::string& to);
  std::unique_ptr<Process> StartComponent(const std::string& program, std::vector<std::string> flags);

  ControlPlaneOptions options_;
  TempDir dir_;
  int files_ = 0;
  std::string etcd_url_;
  std::string address_;
  int port_;
  std::string url_;
  std::string kubeconfig_;
  std::set<std::string> kept_uids_;
  std::unique_ptr<Process> etcd_;
  std::unique_ptr<Process> api_server_;
  std::optional<AdminApi> api_;
};

}  // namespace muster
