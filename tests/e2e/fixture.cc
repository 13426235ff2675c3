#include "tests/e2e/fixture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "kube/client.h"

namespace muster {
namespace {

ControlPlane& SharedControlPlane() {
  static const std::unique_ptr<ControlPlane> shared = [] {
    auto control_plane = std::make_unique<ControlPlane>();
    control_plane->api().Apply(PeerCrds());
    std::error_code absent;
    for (const auto& file : std::filesystem::directory_iterator("deploy/chart/crds", absent)) {
      control_plane->api().ApplyFile(file.path());
    }
    control_plane->KeepCurrentObjects();
    return control_plane;
  }();
  return *shared;
}

// By itself and with an error, or by a signal that no test sends.
bool Crashed(Process& process) { return !process.Running() && process.Wait() != 0 && process.Wait() != 128 + SIGKILL; }

}  // namespace

std::optional<std::string> WaitingMessage(const ApiObject& pod) {
  const Json condition = pod.Condition("PodScheduled");
  if (condition["status"].String() != "False") return std::nullopt;
  return std::string(condition["message"].String());
}

void ClusterTest::SetUp() {
  if (FindProgram("etcd") && FindProgram("kube-apiserver")) return;
  if (std::getenv("CI") != nullptr) FAIL() << "CI needs a control plane";
  GTEST_SKIP() << "no control plane; `./dev test` installs one";
}

void ClusterTest::TearDown() {
  if (control_plane_ == nullptr) return;
  if (kubelets_ && !rejections_expected_) {
    EXPECT_THAT(kubelets_->rejected(), testing::IsEmpty()) << "a node was overcommitted";
  }
  if (HasFailure()) PrintState();
  processes_.clear();
  if (!own_control_plane_) control_plane_->Wipe();
}

void ClusterTest::PrintState() {
  for (const auto& process : processes_) fmt::print("--- {}\n{}", process->name(), process->LogTail(30));
  const AdminApi::Reply pods = api().Call("GET", "/api/v1/pods?limit=60");
  if (!pods.ok()) return;
  fmt::print("--- pods\n");
  for (const ApiObject& pod : ApiObject(pods.body).Items()) {
    fmt::print("{} {} {} {}\n", pod.key(), pod["status"]["phase"].String(), pod["spec"]["nodeName"].String("-"),
               WaitingMessage(pod).value_or(""));
  }
}

void ClusterTest::UseOwnControlPlane(ControlPlaneOptions options) {
  if (control_plane_ != nullptr) throw std::logic_error("this test already has a control plane");
  own_control_plane_ = std::make_unique<ControlPlane>(std::move(options));
  control_plane_ = own_control_plane_.get();
}

ControlPlane& ClusterTest::control_plane() {
  if (control_plane_ == nullptr) control_plane_ = &SharedControlPlane();
  return *control_plane_;
}

Kubelets& ClusterTest::kubelets() { return kubelets_ ? *kubelets_ : kubelets_.emplace(api()); }

Process& ClusterTest::Adopt(std::unique_ptr<Process> process) { return *processes_.emplace_back(std::move(process)); }

Process& ClusterTest::StartMuster(const MusterOptions& options) {
  muster_address_ = fmt::format("127.0.0.1:{}", FreePort());
  const std::string& kubeconfig = options.kubeconfig.empty() ? control_plane().kubeconfig() : options.kubeconfig;
  const char* other_build = std::getenv("MUSTER_PROGRAM");
  std::vector<std::string> command = {other_build != nullptr ? other_build : BuiltProgram("muster"), "run",
                                      "--kubeconfig=" + kubeconfig, "--listen=" + muster_address_,
                                      fmt::format("--leader-elect={}", options.leader_elect)};
  if (!options.config.empty()) {
    command.push_back("--config=" + control_plane().dir().Write("muster.yaml", options.config));
  }
  if (options.webhook_port != 0) {
    command.push_back(fmt::format("--webhook-listen=127.0.0.1:{}", options.webhook_port));
    command.push_back(fmt::format("--webhook-url=https://127.0.0.1:{}", options.webhook_port));
  }
  command.insert(command.end(), options.flags.begin(), options.flags.end());
  muster_ = &Adopt(control_plane().Start(command));
  return *muster_;
}

AdminApi::Reply ClusterTest::GetFromMuster(const std::string& path) {
  EventLoop loop;
  ApiResponse response = ApiClient(loop, {.server = "http://" + muster_address_}).Call({.path = path});
  return {response.status, std::move(response.body)};
}

void ClusterTest::WaitUntilMusterIsReady() {
  Eventually("muster is ready", [&] { return GetFromMuster("/readyz").ok(); });
}

bool ClusterTest::WebhookAnswers(const std::string& scheduler) {
  const std::string pod = fmt::format(R"({{"metadata": {{"name": "probe", "annotations": {{"muster.dev/gpus": "x"}}}},
      "spec": {{"schedulerName": "{}", "containers": [{{"name": "main", "image": "none"}}]}}}})",
                                      scheduler);
  const ApiObject reviewed(api().MustCall("POST", "/api/v1/namespaces/default/pods?dryRun=All", pod));
  return !reviewed["metadata"]["annotations"]["muster.dev/gpus"];
}

void ClusterTest::Eventually(const std::string& what, const std::function<bool()>& done) {
  WaitUntil(what, [&] {
    kubelets().Sync();
    for (const auto& sync : stand_ins_) sync();
    if (done()) return true;
    if (muster_ != nullptr && Crashed(*muster_)) {
      throw std::runtime_error(fmt::format("muster ended with status {} before {}", muster_->Wait(), what));
    }
    return false;
  });
  kubelets().Sync();
}

void ClusterTest::WaitBound(const std::vector<std::string>& pods) {
  Eventually(fmt::format("{} are bound", fmt::join(pods, ", ")),
             [&] { return std::cmp_equal(CountBound(pods), pods.size()); });
}

void ClusterTest::WaitGone(const std::vector<std::string>& pods) {
  Eventually(fmt::format("{} are gone", fmt::join(pods, ", ")), [&] {
    return std::none_of(pods.begin(), pods.end(), [&](const auto& pod) { return api().Find("pods", pod).has_value(); });
  });
}

std::string ClusterTest::WaitForReason(const std::string& pod, const std::string& text) {
  std::optional<std::string> message;
  Eventually(fmt::format("{} waits with a reason that has '{}'", pod, text), [&] {
    const ApiObject object = api().Get("pods", pod);
    if (const Json node = object["spec"]["nodeName"]) {
      throw std::runtime_error(fmt::format("{} should wait, but is bound to {}", pod, node.String()));
    }
    message = WaitingMessage(object);
    return message && message->find(text) != std::string::npos;
  });
  return *message;
}

std::string ClusterTest::WaitForEvent(const std::string& name, const std::string& reason) {
  const std::string query = fmt::format("fieldSelector=involvedObject.name%3D{},reason%3D{}", name, reason);
  std::vector<ApiObject> events;
  Eventually(fmt::format("{} has a {} event", name, reason), [&] {
    events = api().List("events", query);
    return !events.empty();
  });
  return std::string(events.back()["message"].String());
}

void ClusterTest::Settle(const std::string& scheduler) {
  const std::string marker = fmt::format("settle-marker-{}", ++markers_);
  Apply(PodManifest({.name = marker, .scheduler = scheduler, .spec = "nodeSelector: {no-node: has-this}"}));
  WaitForReason(marker);
  api().Delete("pods", marker);
}

std::string ClusterTest::NodeOf(const std::string& pod) {
  const auto object = api().Find("pods", pod);
  return object ? std::string((*object)["spec"]["nodeName"].String()) : "";
}

int ClusterTest::CountBound(const std::vector<std::string>& pods) {
  return static_cast<int>(
      std::count_if(pods.begin(), pods.end(), [&](const auto& pod) { return !NodeOf(pod).empty(); }));
}

void ClusterTest::RunOn(const std::string& node, TestPod pod) {
  pod.spec = fmt::format("nodeName: {}, {}", node, pod.spec);
  Apply(PodManifest(pod) + "status: {phase: Running}\n");
}

void ClusterTest::Finish(const std::vector<std::string>& pods) {
  for (const std::string& pod : pods) api().PatchStatus("pods", pod, "status: {phase: Succeeded}");
}

}  // namespace muster
