#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

class StoredQueues : public ClusterTest {
 protected:
  void SetQueue(const std::string& name, const std::string& spec) {
    Apply(fmt::format("{{apiVersion: muster.dev/v1, kind: Queue, metadata: {{name: {}}}, spec: {{{}}}}}", name, spec));
  }
  ApiObject Stored(const std::string& name) { return api().Get("queues.muster.dev", name); }
};

TEST_F(StoredQueues, TheLastGoodSpecOutlastsTheScheduler) {
  Apply(GpuNodes(1));
  SetQueue("dept", "guarantee: {nvidia.com/gpu: 8}");
  SetQueue("a", "parent: dept, guarantee: {nvidia.com/gpu: 4}, limit: {cpu: 9}");
  SetQueue("b", "parent: dept, guarantee: {nvidia.com/gpu: 4}");
  Process& first = StartMuster();
  Eventually("both are stored", [&] { return Stored("a")["status"]["inForce"] && Stored("b")["status"]["inForce"]; });
  SetQueue("a", "limit: null");
  Eventually("the limit is no longer stored", [&] { return !Stored("a")["status"]["inForce"]["limit"]["cpu"]; });
  first.Stop();

  SetQueue("a", "parent: dept, guarantee: {nvidia.com/gpu: 8}");
  Apply(
      "{apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: r}, "
      "spec: {owners: {}, queue: a, ttl: 1h, shapes: [{requests: {nvidia.com/gpu: 4}}]}}");
  StartMuster();
  Eventually("a takes work", [&] { return Stored("a")["status"]["promised"]["nvidia.com/gpu"].String() == "4"; });
  EXPECT_THAT(std::string(Stored("a").Condition("Valid")["message"].String()), testing::HasSubstr("stays in force"));
  EXPECT_EQ(Stored("b").Condition("Valid")["status"].String(), "True");
}

}  // namespace
}  // namespace muster
