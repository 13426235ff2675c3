#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/control_plane.h"
#include "tests/support/kubelet.h"
#include "tests/support/manifests.h"
#include "tests/support/wait.h"

namespace muster {

struct MusterOptions {
  std::vector<std::string> flags;
  std::string config;      // The text of a --config file.
  std::string kubeconfig;  // An administrator's, unless given.
  bool leader_elect = false;
  int webhook_port = 0;  // Serves the admission webhook there, unless 0.
};

// A test against a real API server. It starts with no nodes or pods, with Muster's CRDs and PeerCrds installed.
// The tests of one process share that server. Skipped without a control plane, except where CI is set.
//
// A failure prints the pods and the log of every process. So does a pod that a kubelet rejected, which fails the test.
class ClusterTest : public testing::Test {
 public:
  // For feature gates, other CRDs or a restart: a control plane with no CRDs, for this test alone. Call it first.
  void UseOwnControlPlane(ControlPlaneOptions options = {});
  ControlPlane& control_plane();
  AdminApi& api() { return control_plane().api(); }
  Kubelets& kubelets();
  void Apply(const std::string& manifests) { api().Apply(manifests); }

  // These end with the test.
  Process& StartMuster(const MusterOptions& options = {});
  Process& StartKubeScheduler() { return Adopt(control_plane().StartKubeScheduler()); }
  Process& Adopt(std::unique_ptr<Process> process);
  // Where the latest `muster run` listens: `127.0.0.1:PORT`.
  const std::string& muster_address() const { return muster_address_; }
  // Asks it for a path such as `/metrics`.
  AdminApi::Reply GetFromMuster(const std::string& path);
  // Until it has read the whole cluster.
  void WaitUntilMusterIsReady();
  // Whether the API server has a new pod of this scheduler reviewed. It creates none.
  bool WebhookAnswers(const std::string& scheduler = "muster");

  // WaitUntil, with the kubelets and every stand-in running. So are the waits below.
  void Eventually(const std::string& what, const std::function<bool()>& done);
  // Something that acts at every poll, such as an operator or a provisioner.
  void AddStandIn(std::function<void()> sync) { stand_ins_.push_back(std::move(sync)); }

  void WaitBound(const std::vector<std::string>& pods);
  void WaitGone(const std::vector<std::string>& pods);
  // Until the pod has `PodScheduled=False` with a message that contains `text`. Returns the message.
  std::string WaitForReason(const std::string& pod, const std::string& text = {});
  // Until an object of this name has an event with this reason. Returns its message.
  std::string WaitForEvent(const std::string& name, const std::string& reason);
  // Until this scheduler has acted on every pod so far. Call it before checking that something did not happen.
  void Settle(const std::string& scheduler = "muster");

  // Empty while the pod is unbound.
  std::string NodeOf(const std::string& pod);
  int CountBound(const std::vector<std::string>& pods);
  // Creates a pod that is already running on `node`.
  void RunOn(const std::string& node, TestPod pod);
  void Finish(const std::vector<std::string>& pods);

 protected:
  void SetUp() override;
  void TearDown() override;

  // For a test in which two schedulers may overcommit a node.
  bool rejections_expected_ = false;

 private:
  void PrintState();

  std::unique_ptr<ControlPlane> own_control_plane_;
  ControlPlane* control_plane_ = nullptr;
  std::optional<Kubelets> kubelets_;
  std::vector<std::unique_ptr<Process>> processes_;
  std::vector<std::function<void()>> stand_ins_;
  Process* muster_ = nullptr;
  std::string muster_address_;
  int markers_ = 0;
};

// The message of the pod's `PodScheduled=False` condition, if it has one.
std::optional<std::string> WaitingMessage(const ApiObject& pod);

}  // namespace muster
