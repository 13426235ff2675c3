// ceiling KUBECONFIG PODS
// As fast as a scheduler could be: it lists nothing and decides nothing, but only binds and holds one watch of pods.

#include <fmt/format.h>

#include <cstdlib>
#include <string>

#include "bench/cluster/backlog.h"
#include "formats/json.h"
#include "kube/client.h"
#include "kube/protobuf_bodies.h"

namespace muster {
namespace {

void ExitIfFailed(const ApiResponse& response) {
  if (response.ok()) return;
  fmt::print(stderr, "{}\n", response.Message());
  std::exit(1);
}

void BindAll(const std::string& kubeconfig, int pods) {
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig({.kubeconfig = kubeconfig}));
  const ApiResponse list = client.Call({.path = "/api/v1/pods?limit=1"});
  ExitIfFailed(list);
  JsonParser parser;
  client.Send({.path = fmt::format("/api/v1/pods?watch=true&resourceVersion={}",
                                   parser.Parse(list.body)["metadata"]["resourceVersion"].String()),
               .accept = std::string(kProtobufMediaType),
               .timeout = std::chrono::hours(1),
               .on_event = [](std::string_view) {},
               .connection = "pods"},
              ExitIfFailed);
  for (int i = 0; i < pods; ++i) {
    client.Send({.method = "POST",
                 .path = fmt::format("/api/v1/namespaces/default/pods/{}/binding", BacklogPod(i)),
                 .body = fmt::format(R"({{"apiVersion":"v1","kind":"Binding","metadata":{{"name":"{}"}},)"
                                     R"("target":{{"name":"{}"}}}})",
                                     BacklogPod(i), BacklogNode(i / kGpusPerNode))},
                ExitIfFailed);
  }
  loop.Run();
}

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "Usage: ceiling KUBECONFIG PODS\n");
    return 2;
  }
  muster::BindAll(argv[1], std::stoi(argv[2]));
}
