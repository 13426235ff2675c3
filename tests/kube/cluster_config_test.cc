#include "kube/cluster_config.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <optional>

#include "formats/document.h"
#include "kube/credentials.h"
#include "kube/transfer.h"
#include "tests/support/process.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::ThrowsMessage;

// Nothing here opens a connection.
class Kubeconfig : public testing::Test {
 protected:
  Kubeconfig() {
    Set("HOME", dir_.path());
    for (const char* name : {"KUBECONFIG", "KUBERNETES_SERVICE_HOST", "HTTPS_PROXY", "https_proxy"}) Set(name, "");
  }
  ~Kubeconfig() override {
    for (const auto& [name, value] : saved_) value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  void Set(const char* name, const std::string& value) {
    const char* old = std::getenv(name);
    saved_.try_emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    setenv(name, value.c_str(), 1);
  }

  ClusterConfig Load(const std::string& user, const std::string& cluster = "server: 'https://127.0.0.1:1'") {
    return LoadClusterConfig({.kubeconfig = dir_.Write("config",
                                                       "current-context: c\n"
                                                       "contexts: [{name: c, context: {cluster: k, user: u}}]\n"
                                                       "clusters: [{name: k, cluster: {" +
                                                           cluster +
                                                           "}}]\n"
                                                           "users: [{name: u, user: {" +
                                                           user + "}}]\n")});
  }

  // The Authorization header, or the error.
  std::string Refresh(CredentialSource& source) {
    std::optional<std::string> result;
    source.Refresh([&](const std::string& error) { result = error.empty() ? source.Current()->authorization : error; });
    loop_.RunUntil([&] { return result.has_value(); });
    return *result;
  }

  ClusterConfig WithPlugin(const std::string& script) {
    dir_.Write("plugin.sh", script);
    return Load("exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, interactiveMode: Never, args: ['" +
                dir_.path().string() + "/plugin.sh'], env: [{name: WHO, value: ana}], provideClusterInfo: true}");
  }

  TempDir dir_;
  EventLoop loop_;
  std::map<std::string, std::optional<std::string>> saved_;
};

TEST_F(Kubeconfig, MergesAListWithTheFirstDefinitionWinning) {
  std::filesystem::create_directory(dir_.path() / "sub");
  dir_.Write("sub/ca.pem", "authority");
  const std::string first = dir_.Write("first", R"(current-context: a
contexts: [{name: a, context: {cluster: k, user: u, namespace: team}}]
users: [{name: u, user: {token: first, as: ana, as-groups: [ml]}}])");
  const std::string second = dir_.Write("sub/second", R"(current-context: b
contexts: [{name: b, context: {cluster: k}}]
clusters: [{name: k, cluster: {server: "127.0.0.1:1", certificate-authority: ca.pem}}]
users: [{name: u, user: {token: second}}])");
  Set("KUBECONFIG", first + "::" + first + ".missing:" + second);

  const ClusterConfig config = LoadClusterConfig({});
  EXPECT_EQ(config.server, "https://127.0.0.1:1");
  EXPECT_EQ(config.ca_pem, "authority");
  EXPECT_EQ(config.token, "first");
  EXPECT_EQ(config.default_namespace, "team");
  EXPECT_THAT(config.impersonation, ElementsAre(Pair("Impersonate-User", "ana"), Pair("Impersonate-Group", "ml")));
  EXPECT_EQ(LoadClusterConfig({.context = "b"}).token, "");
  EXPECT_THAT([] { LoadClusterConfig({.context = "z"}); }, ThrowsMessage<InputError>(HasSubstr("there are: a, b")));
}

TEST_F(Kubeconfig, FallsBackToThePodsAccount) {
  const ConfigSource source{.service_account_dir = dir_.path()};
  EXPECT_THAT([&] { LoadClusterConfig(source); }, ThrowsMessage<InputError>(HasSubstr("--kubeconfig")));
  Set("KUBERNETES_SERVICE_HOST", "::1");
  Set("KUBERNETES_SERVICE_PORT", "1");
  const std::string token_file = dir_.Write("token", "t");
  dir_.Write("ca.crt", "authority");
  dir_.Write("namespace", "muster\n");
  const ClusterConfig config = LoadClusterConfig(source);
  EXPECT_EQ(config.server, "https://[::1]:1");
  EXPECT_EQ(config.token_file, token_file);
  EXPECT_EQ(config.default_namespace, "muster");
}

TEST_F(Kubeconfig, NamesTheLineAndCauseOfAFault) {
  const struct {
    const char *user, *cluster, *line, *cause;
  } cases[] = {
      {"", "", ":3:", "no server"},
      {"", "server: 'ftp://x'", ":3:", "https://"},
      {"", "server: x, certificate-authority-data: '!!'", ":3:", "not base64"},
      {"", "server: x, certificate-authority: missing.pem", ":3:", "missing.pem"},
      {"", "server: x, certificate-authority-data: YQ==, insecure-skip-tls-verify: true", ":3:", "cannot be combined"},
      {"tokenFile: missing", "server: x", ":4:", "missing"},
      {"client-certificate-data: YQ==", "server: x", ":4:", "client-key"},
      {"client-certificate-data: YQ==, client-key-data: YQ==", "server: x", ":4:", "PEM"},
      {"auth-provider: {name: gcp}", "server: x", ":4:", "exec plugin"},
      {"exec: {command: x}", "server: x", ":4:", "apiVersion"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { Load(c.user, c.cluster); },
                ThrowsMessage<InputError>(AllOf(HasSubstr(c.line), HasSubstr(c.cause))));
  }
}

TEST_F(Kubeconfig, ProxiesAndCompressionAreForRemoteServers) {
  Set("HTTPS_PROXY", "http://127.0.0.1:1");
  const ClusterConfig remote{.server = "https://cluster.invalid"};
  const ClusterConfig local{.server = "https://localhost:1"};
  EXPECT_EQ(Endpoint(remote).proxy, "http://127.0.0.1:1");
  EXPECT_TRUE(Endpoint(remote).compress);
  EXPECT_EQ(Endpoint(local).proxy, "");
  EXPECT_FALSE(Endpoint(local).compress);
}

TEST_F(Kubeconfig, RereadsARejectedTokenFileAndOutlastsItsReplacement) {
  dir_.Write("token", "one\n");
  const ClusterConfig config = Load("tokenFile: token");
  CredentialSource source(loop_, config);
  EXPECT_EQ(Refresh(source), "Bearer one");
  dir_.Write("token", "");
  EXPECT_TRUE(source.Reject(source.Current()));
  EXPECT_EQ(source.Current(), nullptr);
  EXPECT_EQ(Refresh(source), "Bearer one");
  dir_.Write("token", "two");
  EXPECT_EQ(Refresh(source), "Bearer two");
}

TEST_F(Kubeconfig, APluginGetsItsEnvironmentAndItsAnswerExpires) {
  const ClusterConfig config =
      WithPlugin(R"(case $KUBERNETES_EXEC_INFO in *'"server":"https://127.0.0.1:1"'*) ;; *) exit 9 ;; esac
echo '{"apiVersion": "client.authentication.k8s.io/v1",
       "status": {"token": "'$WHO'", "expirationTimestamp": "2001-01-01T00:00:00.5+02:00"}}')");
  CredentialSource source(loop_, config);
  EXPECT_EQ(Refresh(source), "Bearer ana");
  loop_.RunUntil([] { return false; }, std::chrono::seconds(1));
  EXPECT_EQ(source.Current(), nullptr);
}

TEST_F(Kubeconfig, APluginsFailureIsExplainedWithoutItsOutput) {
  const struct {
    const char *script, *cause;
  } cases[] = {
      {"echo hunter2; exit 3", "exit status 3"},
      {"echo hunter2", "did not print JSON"},
      {R"(echo '{"apiVersion": "hunter2"}')", "did not answer in"},
      {R"(echo '{"apiVersion": "client.authentication.k8s.io/v1", "status": "hunter2"}')", "valid ExecCredential"},
      {R"(echo '{"apiVersion": "client.authentication.k8s.io/v1"}')", "neither a token"},
  };
  for (const auto& c : cases) {
    const ClusterConfig config = WithPlugin(c.script);
    CredentialSource source(loop_, config);
    EXPECT_THAT(Refresh(source), AllOf(HasSubstr(c.cause), Not(HasSubstr("hunter2"))));
  }
  const ClusterConfig missing =
      Load("exec: {apiVersion: client.authentication.k8s.io/v1, command: ./missing, installHint: Install it.}");
  CredentialSource source(loop_, missing);
  EXPECT_THAT(Refresh(source), HasSubstr("Install it."));
}

}  // namespace
}  // namespace muster
