#include "tests/support/control_plane.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <random>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "kube/client.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

std::string Environment(const char* name, const std::string& otherwise = {}) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string RequireProgram(const std::string& name) {
  if (auto path = FindProgram(name)) return *path;
  throw std::runtime_error(name + " is neither in KUBEBUILDER_ASSETS nor on PATH; `./dev test` installs it");
}

std::string RandomToken() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

void WriteSigningKey(const std::filesystem::path& path) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(path.c_str(), "w"), BIO_free);
  if (!key || !file || PEM_write_bio_PrivateKey(file.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) != 1 ||
      PEM_write_bio_PUBKEY(file.get(), key.get()) != 1) {
    throw std::runtime_error("cannot write " + path.string());
  }
}

std::string LoopbackUrl(std::string_view scheme, int port) { return fmt::format("{}://127.0.0.1:{}", scheme, port); }

}  // namespace

std::optional<std::string> FindProgram(const std::string& name) {
  const std::string cache = Environment("XDG_CACHE_HOME", Environment("HOME") + "/.cache");
  std::istringstream folders(fmt::format("{0}:{1}:{2}/muster/control-plane/bin:{2}/muster/prometheus/usr/bin",
                                         Environment("KUBEBUILDER_ASSETS"), Environment("PATH"), cache));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = folder + "/" + name;
    if (!folder.empty() && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

ControlPlane::ControlPlane(ControlPlaneOptions options)
    : options_(std::move(options)),
      address_(options_.real_nodes ? "10.0.0.1" : "127.0.0.1"),
      port_(options_.real_nodes ? 443 : FreePort()),
      url_(fmt::format("https://{}:{}", address_, port_)) {
  const std::string token = RandomToken();
  dir_.Write("tokens.csv", token + ",admin,admin,system:masters\n");
  WriteSigningKey(dir_.path() / "signing.key");
  kubeconfig_ = KubeconfigWithToken(token);
  StartEtcd();
  StartApiServer();
  KeepCurrentObjects();
}

std::string ControlPlane::KubeconfigWithToken(const std::string& token) {
  constexpr std::string_view kTemplate = R"(apiVersion: v1
kind: Config
current-context: local
contexts: [{{name: local, context: {{cluster: local, user: local}}}}]
clusters: [{{name: local, cluster: {{server: "{}", certificate-authority: "{}/certs/apiserver.crt"}}}}]
users: [{{name: local, user: {{token: "{}"}}}}]
)";
  return dir_.Write(fmt::format("kubeconfig-{}", ++files_), fmt::format(kTemplate, url_, dir_.path().string(), token));
}

void ControlPlane::StartEtcd() {
  etcd_url_ = LoopbackUrl("http", FreePort());
  const std::string peer_url = LoopbackUrl("http", FreePort());
  etcd_ = Start({RequireProgram("etcd"), "--data-dir=" + dir_.path().string() + "/etcd",
                 "--listen-client-urls=" + etcd_url_, "--advertise-client-urls=" + etcd_url_,
                 "--listen-peer-urls=" + peer_url, "--initial-advertise-peer-urls=" + peer_url,
                 "--initial-cluster=default=" + peer_url});
}

void ControlPlane::StartApiServer() {
  const std::string dir = dir_.path();
  std::vector<std::string> flags = {
      "--etcd-servers=" + etcd_url_,
      "--cert-dir=" + dir + "/certs",
      "--bind-address=" + address_,
      "--advertise-address=" + address_,
      "--endpoint-reconciler-type=none",
      fmt::format("--secure-port={}", port_),
      "--permit-address-sharing",  // SO_REUSEADDR, for FreePort and for restarts.
      "--token-auth-file=" + dir + "/tokens.csv",
      "--authorization-mode=RBAC",
      "--service-account-key-file=" + dir + "/signing.key",
      "--service-account-signing-key-file=" + dir + "/signing.key",
      "--service-account-issuer=https://kubernetes.default.svc",
      "--service-cluster-ip-range=10.0.0.0/24",
  };
  if (options_.real_nodes) {
    flags.insert(flags.end(),
                 {"--kubelet-preferred-address-types=InternalIP", "--enable-aggregator-routing", "--allow-privileged"});
  } else {
    // These wait for controllers that do not run here.
    flags.emplace_back("--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection");
  }
  flags.insert(flags.end(), options_.api_server_flags.begin(), options_.api_server_flags.end());
  api_server_ = StartComponent("kube-apiserver", std::move(flags));

  const auto ready = [&] {
    if (!etcd_->Running()) throw std::runtime_error("etcd ended:\n" + etcd_->LogTail());
    if (!api_server_->Running()) throw std::runtime_error("kube-apiserver ended:\n" + api_server_->LogTail());
    // The server writes its certificate, then its key.
    if (!api_ && std::filesystem::exists(dir + "/certs/apiserver.key")) api_.emplace(kubeconfig_);
    return api_ && api_->Call("GET", "/readyz").ok() && api_->Call("GET", "/api/v1/namespaces/default").ok();
  };
  WaitUntil("kube-apiserver is ready", ready, 3 * kPatience);
}

void ControlPlane::CompactEtcd() {
  const ApiObject list(api_->MustCall("GET", "/api/v1/namespaces?limit=1"));
  EventLoop loop;
  const ApiResponse response = ApiClient(loop, {.server = etcd_url_})
                                   .Call({.method = "POST",
                                          .path = "/v3/kv/compaction",
                                          .body = fmt::format(R"({{"revision": "{}", "physical": true}})",
                                                              list["metadata"]["resourceVersion"].String())});
  if (!response.ok()) throw std::runtime_error("cannot compact etcd: " + response.Message());
}

void ControlPlane::SaveState() { RestartAfterCopying("etcd", "saved"); }

void ControlPlane::RestoreState() { RestartAfterCopying("saved", "etcd"); }

void ControlPlane::RestartAfterCopying(const std::string& from, const std::string& to) {
  StopApiServer();
  etcd_->Stop();
  std::filesystem::remove_all(dir_.path() / to);
  std::filesystem::copy(dir_.path() / from, dir_.path() / to, std::filesystem::copy_options::recursive);
  StartEtcd();
  StartApiServer();
}

void ControlPlane::KeepCurrentObjects() {
  for (const std::string& kind : api_->Kinds()) {
    for (const ApiObject& object : api_->List(kind)) kept_uids_.insert(object.uid());
  }
}

void ControlPlane::Wipe() {
  for (const std::string& kind : api_->Kinds()) {
    for (const ApiObject& object : api_->List(kind)) {
      if (kind == "namespaces") {
        api_->Patch(kind, object.key(), "metadata: {labels: null, annotations: null}");
      } else if (!kept_uids_.contains(object.uid())) {
        if (object["metadata"]["finalizers"]) api_->Patch(kind, object.key(), "metadata: {finalizers: null}");
        api_->Delete(kind, object.key());
      }
    }
  }
}

std::unique_ptr<Process> ControlPlane::Start(const std::vector<std::string>& command) {
  const std::string program = std::filesystem::path(command.front()).filename();
  return std::make_unique<Process>(command,
                                   ProcessOptions{.log = dir_.path() / fmt::format("{}-{}.log", program, ++files_)});
}

std::unique_ptr<Process> ControlPlane::StartComponent(const std::string& program, std::vector<std::string> flags) {
  flags.insert(flags.begin(), RequireProgram(program));
  if (!options_.feature_gates.empty()) flags.push_back("--feature-gates=" + options_.feature_gates);
  return Start(flags);
}

std::unique_ptr<Process> ControlPlane::StartKubeScheduler(const std::string& config) {
  constexpr std::string_view kTemplate = R"(apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {{leaderElect: false}}
clientConnection: {{kubeconfig: "{}", qps: 100000, burst: 100000}}
{})";
  const std::string file = dir_.Write(fmt::format("config-{}", ++files_), fmt::format(kTemplate, kubeconfig_, config));
  return StartComponent("kube-scheduler", {"--config=" + file, "--secure-port=0"});
}

std::unique_ptr<Process> ControlPlane::StartControllerManager(const std::string& controllers,
                                                              std::vector<std::string> flags) {
  const std::string dir = dir_.path();
  flags.insert(flags.end(),
               {"--kubeconfig=" + kubeconfig_, "--controllers=" + controllers, "--leader-elect=false",
                "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=1000", "--pvclaimbinder-sync-period=1s",
                "--root-ca-file=" + dir + "/certs/apiserver.crt", "--flex-volume-plugin-dir=" + dir + "/flex"});
  return StartComponent("kube-controller-manager", std::move(flags));
}

}  // namespace muster
