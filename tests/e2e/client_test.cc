#include "kube/client.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <boost/json.hpp>
#include <set>

#include "formats/document.h"
#include "kube/informer_set.h"
#include "kube/leader_election.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;

class RealClient : public ClusterTest {
 protected:
  ClusterConfig Admin() { return LoadClusterConfig({.kubeconfig = control_plane().kubeconfig()}); }
  ApiResponse ListNodes(ClusterConfig config) {
    return ApiClient(loop_, std::move(config)).Call({.path = "/api/v1/nodes"});
  }
  void Await(const std::function<bool()>& done) { ASSERT_TRUE(loop_.RunUntil(done, kPatience)); }

  ClusterConfig WithPlugin(const std::string& script) {
    ClusterConfig config = Admin();
    config.token.clear();
    config.exec = {.api_version = "client.authentication.k8s.io/v1", .command = "sh", .args = {"-c", script}};
    return config;
  }

  static std::string PrintCredential(const boost::json::object& status) {
    return fmt::format(R"(printf %s '{{"apiVersion": "client.authentication.k8s.io/v1", "status": {}}}')",
                       boost::json::serialize(status));
  }

  // Writes NAME.crt and NAME.key, for an administrator.
  std::string MakeCertificate(const std::string& name) {
    std::string path = files_.path() / name;
    const CommandResult made =
        RunCommand({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test/O=system:masters", "-out", path + ".crt", "-keyout", path + ".key"});
    EXPECT_EQ(made.status, 0) << made.output;
    return path;
  }

  InformerHandlers Recording() {
    return {.changed = [this](const Json& object) { uids_.insert(object["metadata"]["uid"].Scalar()); },
            .removed = [this](auto, auto, std::string_view uid) { uids_.erase(std::string(uid)); }};
  }

  TempDir files_;
  EventLoop loop_;
  std::set<std::string> uids_;
};

TEST_F(RealClient, VerifiesTheServer) {
  ClusterConfig config = Admin();
  config.tls_server_name = "kubernetes.default.svc";
  EXPECT_EQ(ListNodes(config).status, 200);
  config.tls_server_name = "other.invalid";
  EXPECT_TRUE(ListNodes(config).untrusted);
  config.tls_server_name.clear();
  config.ca_pem = ReadTextFile(MakeCertificate("other") + ".crt");
  EXPECT_TRUE(ListNodes(config).untrusted);
  config.ca_pem.clear();
  EXPECT_TRUE(ListNodes(config).untrusted);
  config.insecure_skip_tls_verify = true;
  EXPECT_EQ(ListNodes(config).status, 200);
}

TEST_F(RealClient, Impersonates) {
  ClusterConfig config = Admin();
  config.impersonation = {{"Impersonate-User", "nobody"}};
  EXPECT_THAT(ListNodes(config).Message(), HasSubstr(R"(User "nobody" cannot list)"));
}

TEST_F(RealClient, RunsThePluginAgainAfterA401) {
  const std::string marker = files_.path() / "ran";
  const ClusterConfig config =
      WithPlugin(fmt::format("if [ -e {0} ]; then {1}; else : >{0}; {2}; fi", marker,
                             PrintCredential({{"token", Admin().token}}), PrintCredential({{"token", "stale"}})));
  EXPECT_EQ(ListNodes(config).status, 200);
}

TEST_F(RealClient, LogsInWithACertificateFromFilesOrAPlugin) {
  const std::string pair = MakeCertificate("client");
  UseOwnControlPlane({.api_server_flags = {"--client-ca-file=" + pair + ".crt"}});
  ClusterConfig config = Admin();
  config.token.clear();
  EXPECT_EQ(ListNodes(config).status, 403);
  config.client_cert_file = pair + ".crt";
  config.client_key_file = pair + ".key";
  EXPECT_EQ(ListNodes(config).status, 200);
  EXPECT_EQ(ListNodes(WithPlugin(PrintCredential({{"clientCertificateData", ReadTextFile(pair + ".crt")},
                                                  {"clientKeyData", ReadTextFile(pair + ".key")}})))
                .status,
            200);
}

TEST_F(RealClient, FollowsADefinitionThatComesAndGoes) {
  ApiClient client(loop_, Admin());
  InformerSet informers(client);
  Informer& widgets = informers.Add(
      {.group = "test.muster.dev", .versions = {"v2", "v1"}, .plural = "widgets", .optional = true}, Recording());
  Await([&] { return informers.synced(); });
  EXPECT_EQ(widgets.access(), Informer::Access::kAbsent);
  Apply(R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.test.muster.dev}
spec:
  group: test.muster.dev
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: test.muster.dev/v1, kind: Widget, metadata: {name: w}})");
  Await([&] { return uids_.size() == 1; });
  api().Delete("customresourcedefinitions.apiextensions.k8s.io", "widgets.test.muster.dev");
  Await([&] { return uids_.empty() && widgets.access() == Informer::Access::kAbsent; });
}

// A restarted server has forgotten the history that the watch asks for.
TEST_F(RealClient, F24CatchesUpAfterA410) {
  UseOwnControlPlane();
  Apply(GpuNodes(5));
  ApiClient client(loop_, Admin());
  const Informer nodes(client, {.plural = "nodes", .page_size = 2}, Recording());
  Await([&] { return nodes.synced(); });
  EXPECT_EQ(uids_.size(), 5);
  api().Delete("nodes", "n1");
  api().Delete("nodes", "n5");
  Apply(GpuNodes(1));
  control_plane().StopApiServer();
  control_plane().StartApiServer();
  std::set<std::string> current;
  for (const ApiObject& node : api().List("nodes")) current.insert(node.uid());
  Await([&] { return uids_ == current; });
}

TEST_F(RealClient, ALeaseHasOneHolderAndIsHandedOver) {
  ApiClient client(loop_, Admin());
  const auto campaign = [&](const std::string& identity, std::chrono::seconds duration) {
    return std::make_unique<LeaderElection>(client, LeaseOptions{"default", "test", identity, duration},
                                            LeaseHandlers{[](bool) {}, [] {}});
  };
  const auto holder = [&] {
    return api().Get("leases.coordination.k8s.io", "test")["spec"]["holderIdentity"].Scalar();
  };

  // One that dies is replaced when its lease runs out.
  auto first = campaign("first", std::chrono::seconds(3));
  Await([&] { return first->leading(); });
  first.reset();
  const auto second = campaign("second", std::chrono::hours(1));
  Await([&] { return second->leading(); });

  // One that resigns is replaced long before the other would look again.
  const auto third = campaign("third", std::chrono::hours(1));
  EXPECT_FALSE(loop_.RunUntil([&] { return third->leading(); }, std::chrono::milliseconds(500)));
  second->Resign([] {});
  EXPECT_FALSE(second->leading());
  Await([&] { return third->leading(); });
  EXPECT_EQ(holder(), "third");

  // One whose lease is taken away stops long before its next renewal.
  api().Patch("leases.coordination.k8s.io", "test", "spec: {holderIdentity: usurper}");
  Await([&] { return !third->leading(); });
}

TEST_F(RealClient, APausedLeaderKnowsBeforeItsLoopRunsAgain) {
  ApiClient client(loop_, Admin());
  bool deposed = false;
  const LeaderElection election(client, {"default", "test", "me", std::chrono::seconds(3)},
                                {[](bool) {}, [&] { deposed = true; }});
  Await([&] { return election.leading(); });
  WaitUntil("the term has ended", [&] { return !election.leading(); });
  Await([&] { return deposed; });
  Await([&] { return election.leading(); });
}

}  // namespace
}  // namespace muster
