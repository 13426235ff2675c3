#include <gmock/gmock.h>

#include <boost/json.hpp>
#include <map>
#include <tuple>

#include "kube/informer.h"
#include "objects/kinds.h"
#include "tests/e2e/fixture.h"
#include "tests/objects/schema_walk.h"
#include "tests/support/protobuf.h"

namespace muster {
namespace {

boost::json::value OnlyListedFields(const Json& message, ProtoSchema schema) {
  boost::json::object kept;
  for (const ProtoField* field : JsonFieldsOf(schema)) {
    const Json value = message[field->name];
    if (!value) continue;
    if (field->type == ProtoType::kMessages) {
      boost::json::array& items = kept[field->name].emplace_array();
      for (const Json& item : value.Items()) items.push_back(OnlyListedFields(item, field->fields));
    } else {
      kept[field->name] =
          HoldsMessages(*field) ? OnlyListedFields(value, field->fields) : boost::json::parse(value.Dump());
    }
  }
  return kept;
}

void ExpectSameModel(const Object& a, const Object& b) {
  if (const Node* node = std::get_if<Node>(&a)) {
    EXPECT_EQ(*node, std::get<Node>(b));
    return;
  }
  const auto pointee = [](const auto& pointer) { return pointer ? std::optional(*pointer) : std::nullopt; };
  const auto parts = [&](const Pod& pod) {
    return std::tuple(pod.ref, pod.created, pod.labels, pod.scheduler_name, pod.controller_uid, pointee(pod.demands),
                      pointee(pod.relations), pointee(pod.membership), pointee(pod.wishes), pod.priority,
                      pod.may_preempt, pod.gated, pod.problem, pod.node_name, pod.gpus, pod.phase, pod.terminating,
                      pod.ready, pod.rejected_by_kubelet, pod.scheduled, pod.doomed, pod.nominated_node,
                      pod.waiting_message, pointee(pod.job), pod.grace_period, pod.finished_at, pod.deletion,
                      pod.stop_at, pod.promised_end);
  };
  EXPECT_EQ(parts(std::get<Pod>(a)), parts(std::get<Pod>(b)));
}

// What an informer that asks for protobuf has been shown, by name.
struct ProtobufView {
  ProtobufView(ApiClient& client, const Kind& kind)
      : kind(kind),
        informer(client, {.plural = std::string(kind.plural), .protobuf = kind.protobuf, .page_size = 2},
                 {.changed = [this](const Json& object) {
                   objects.insert_or_assign(object["metadata"]["name"].Scalar(), ApiObject(object.Dump()));
                 }}) {}

  const Kind& kind;
  std::map<std::string, ApiObject> objects;
  Informer informer;
};

class RealProtobuf : public ClusterTest {
 protected:
  void Await(const std::function<bool()>& done) { ASSERT_TRUE(loop_.RunUntil(done, kPatience)); }

  // Returns the paths of the fields that were not compared, since no object has them.
  std::vector<std::string> ExpectSameAsJson(const ProtobufView& view) {
    UnseenFields unseen(view.kind.protobuf);
    for (const ApiObject& json : api().List(std::string(view.kind.plural))) {
      SCOPED_TRACE(json.name());
      const auto version = [](const ApiObject& object) { return object["metadata"]["resourceVersion"].String(); };
      Await(
          [&] { return view.objects.contains(json.name()) && version(view.objects.at(json.name())) == version(json); });
      const Json transcoded = view.objects.at(json.name()).json();
      EXPECT_EQ(boost::json::parse(transcoded.Dump()), OnlyListedFields(json.json(), view.kind.protobuf));
      ExpectSameModel(view.kind.read(transcoded), view.kind.read(json.json()));
      unseen.See(transcoded);
    }
    std::vector<std::string> paths;
    for (const auto& [field, path] : unseen.paths()) paths.push_back(path);
    return paths;
  }

  EventLoop loop_;
};

TEST_F(RealProtobuf, WatchesAndListsGiveWhatJsonGives) {
  ApiClient client(loop_, LoadClusterConfig({.kubeconfig = control_plane().kubeconfig()}));
  const ProtobufView watched_pods(client, *FindKind("Pod"));
  const ProtobufView watched_nodes(client, *FindKind("Node"));
  Await([&] { return watched_pods.informer.synced() && watched_nodes.informer.synced(); });
  api().ApplyFile(kEveryField);
  api().DeleteGracefully("pods", "running");
  const ProtobufView listed_pods(client, *FindKind("Pod"));
  const ProtobufView listed_nodes(client, *FindKind("Node"));

  using testing::AnyOf;
  using testing::Each;
  using testing::HasSubstr;
  using testing::StartsWith;
  for (const ProtobufView* pods : {&watched_pods, &listed_pods}) {
    EXPECT_THAT(ExpectSameAsJson(*pods),
                Each(AnyOf(StartsWith("spec.workloadRef"), StartsWith("spec.schedulingGroup"),
                           StartsWith("status.allocatedResources"), StartsWith("status.resources"),
                           HasSubstr("restartPolicyRules"), HasSubstr("bindMountOptions"))))
        << "Give a pod in " << kEveryField << " these fields, so that their numbers are checked";
  }
  for (const ProtobufView* nodes : {&watched_nodes, &listed_nodes}) {
    EXPECT_THAT(ExpectSameAsJson(*nodes), Each(AnyOf(StartsWith("metadata."), "status.declaredFeatures")))
        << "only pods need show all the metadata";
  }
}

TEST_F(RealProtobuf, BytesThatAreNotUtf8ReadAsInJson) {
  ApiClient client(loop_, LoadClusterConfig({.kubeconfig = control_plane().kubeconfig()}));
  const std::string annotation = BytesField(1, "note") + BytesField(2, "a\xff\xe6\x97z\xed\xa0\x80");
  const std::string node = BytesField(1, BytesField(1, "odd") + BytesField(12, annotation));
  const ApiResponse created = client.Call({.method = "POST",
                                           .path = "/api/v1/nodes",
                                           .body = ProtobufBody(node),
                                           .content_type = "application/vnd.kubernetes.protobuf"});
  ASSERT_TRUE(created.ok()) << created.Message();
  const ProtobufView nodes(client, *FindKind("Node"));
  ExpectSameAsJson(nodes);
  EXPECT_THAT(nodes.objects.at("odd")["metadata"]["annotations"]["note"].Scalar(), testing::StartsWith("a\uFFFD"));
}

TEST_F(RealProtobuf, ARefusalIsReadable) {
  ApiClient client(loop_, LoadClusterConfig({.kubeconfig = control_plane().kubeconfig()}));
  EXPECT_EQ(client.Call({.path = "/api/v1/nodes/absent", .accept = "application/vnd.kubernetes.protobuf"}).Message(),
            R"(nodes "absent" not found (HTTP 404))");
}

}  // namespace
}  // namespace muster
