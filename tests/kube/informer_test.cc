#include "kube/informer.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <optional>
#include <vector>

#include "tests/kube/mock_server.h"
#include "tests/support/protobuf.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Thing(std::string_view name, std::string_view uid, int version) {
  return fmt::format(R"({{"metadata": {{"namespace": "ns", "name": "{}", "uid": "{}", "resourceVersion": "{}"}}}})",
                     name, uid, version);
}

std::string Page(int version, const std::vector<std::string>& items, std::string_view token = {}) {
  return fmt::format(R"({{"metadata": {{"resourceVersion": "{}", "continue": "{}"}}, "items": [{}]}})", version, token,
                     fmt::join(items, ","));
}

std::string WatchEvent(std::string_view type, std::string_view object) {
  return fmt::format("{{\"type\": \"{}\", \"object\": {}}}\n", type, object);
}

class Informers : public MockServerTest {
 protected:
  void Start(WatchedResource resource = {}) {
    resource.plural = "things";
    const auto changed = [this](const Json& object) { log_.push_back("set " + object["metadata"]["uid"].Scalar()); };
    const auto removed = [this](auto ns, auto name, auto uid) {
      log_.push_back(fmt::format("remove {}/{} {}", ns, name, uid));
    };
    informer_.emplace(client_, std::move(resource), InformerHandlers{.changed = changed, .removed = removed});
  }

  // Lists these, and returns the open watch.
  MockCall Serve(const std::vector<std::string>& items) {
    server_.Next("limit=").Reply(200, Page(10, items));
    const MockCall watch = server_.Next("watch=true");
    watch.Begin();
    return watch;
  }

  std::vector<std::string> log_;
  std::optional<Informer> informer_;
};

TEST_F(Informers, ReadsEveryPageBeforeItIsSynced) {
  Start();
  server_.Next("/api/v1/things?limit=500").Reply(200, Page(7, {Thing("a", "A", 1)}, "x+y="));
  const MockCall second = server_.Next("continue=x%2By%3D");
  EXPECT_FALSE(informer_->synced());
  second.Reply(200, Page(7, {Thing("b", "B", 2)}));
  EXPECT_THAT(server_.Next("watch=true").line, HasSubstr("resourceVersion=7"));
  EXPECT_TRUE(informer_->synced());
  EXPECT_THAT(log_, ElementsAre("set A", "set B"));
}

TEST_F(Informers, ResumesFromTheLastBookmark) {
  Start();
  const MockCall watch = Serve({});
  watch.Write(WatchEvent("ADDED", Thing("a", "A", 11)) + WatchEvent("DELETED", Thing("a", "A", 12)) +
              WatchEvent("BOOKMARK", R"({"metadata": {"resourceVersion": "99"}})"));
  watch.Close();
  EXPECT_THAT(server_.Next().line, HasSubstr("resourceVersion=99"));
  EXPECT_THAT(log_, ElementsAre("set A", "remove ns/a A"));
}

TEST_F(Informers, F24RelistReportsMissedDeletionsAndReusedNames) {
  for (const std::string& breakage : {WatchEvent("ERROR", R"({"code": 410})"), std::string("not json\n")}) {
    Start();
    Serve({Thing("w-0", "old", 1), Thing("x", "X", 2), Thing("y", "Y", 3)}).Write(breakage);
    log_.clear();
    const MockCall list = server_.Next("limit=");
    EXPECT_FALSE(informer_->synced());
    list.Reply(200, Page(20, {Thing("w-0", "new", 15), Thing("y", "Y", 3)}));
    server_.Next("watch=true");
    EXPECT_THAT(log_, ElementsAre("remove ns/w-0 old", "set new", "remove ns/x X"));
  }
}

TEST_F(Informers, StartsOverWhenAPageTokenExpires) {
  Start();
  server_.Next().Reply(200, Page(7, {Thing("a", "A", 1)}, "next"));
  server_.Next("continue=").Reply(410);
  Serve({Thing("b", "B", 9)});
  EXPECT_THAT(log_, ElementsAre("set A", "set B", "remove ns/a A"));
}

TEST_F(Informers, ReplacesASilentWatch) {
  Start({.watch_period = 1s});
  Serve({});
  EXPECT_THAT(server_.Next("watch=true").line, HasSubstr("resourceVersion=10"));
}

TEST_F(Informers, ABadListRemovesNothing) {
  Start();
  Serve({Thing("a", "A", 1)}).Write(WatchEvent("ERROR", R"({"code": 410})"));
  server_.Next("limit=").Reply(200, "{}");
  server_.Next("limit=").Reply(200, "<html>");
  Serve({Thing("a", "A", 1)});
  EXPECT_THAT(log_, ElementsAre("set A"));
}

TEST_F(Informers, FallsBackToTheVersionThatIsServed) {
  Start({.group = "g.io", .versions = {"v2", "v1"}, .optional = true});
  server_.Next("/apis/g.io/v2/things").Reply(404);
  Serve({}).Write(WatchEvent("ERROR", R"({"code": 410})"));
  EXPECT_EQ(informer_->version(), "v1");
  server_.Next("/apis/g.io/v2/things");
  EXPECT_EQ(informer_->version(), "v1") << "writes go on during a new list";
}

TEST_F(Informers, OnlyAnOptionalKindIsSyncedWithoutAList) {
  for (const bool optional : {false, true}) {
    for (const int status : {403, 404}) {
      Start({.optional = optional});
      server_.Next().Reply(status);
      informer_->Expect();
      server_.Next("limit=");
      EXPECT_EQ(informer_->synced(), optional) << status;
    }
  }
}

TEST_F(Informers, AKindThatIsDeletedLosesItsObjectsButAForbiddenOneDoesNot) {
  for (const int status : {403, 404}) {
    Start({.optional = true});
    informer_->set_poll_interval(1h);
    Serve({Thing("a", "A", 1)}).Close();
    log_.clear();
    server_.Next("watch=true").Reply(status);
    server_.Next("limit=").Reply(status);
    Await([&] { return informer_->access() != Informer::Access::kServed; });
    EXPECT_EQ(log_.size(), status == 404 ? 1 : 0);
    Serve({});  // It asks again long before the next poll.
  }
}

constexpr ProtoField kThingMetadata[] = {{1, "name"}, {3, "namespace"}, {5, "uid"}, {6, "resourceVersion"}};
constexpr ProtoField kThingFields[] = {{1, "metadata", ProtoType::kMessage, kThingMetadata}};
constexpr std::string_view kProtobufStream = "Content-Type: application/vnd.kubernetes.protobuf;stream=watch\r\n";

std::string ProtobufThing(std::string_view name, std::string_view version) {
  return BytesField(1, BytesField(1, name) + BytesField(3, "ns") + BytesField(5, name) + BytesField(6, version));
}

std::string ProtobufPage(const std::string& item) {
  return ProtobufBody(BytesField(1, BytesField(2, "10")) + BytesField(2, item));
}

TEST_F(Informers, ReadsProtobufThatArrivesInPiecesAndResumesAfterTheLastWholeEvent) {
  Start({.protobuf = kThingFields});
  const MockCall list = server_.Next("limit=");
  EXPECT_THAT(list.headers, HasSubstr("Accept: application/vnd.kubernetes.protobuf,application/json"));
  list.Reply(200, ProtobufPage(ProtobufThing("a", "1")));
  const MockCall watch = server_.Next("watch=true");
  watch.Begin(200, kProtobufStream);
  const std::string deleted = ProtobufEvent("DELETED", ProtobufThing("a", "12"));
  watch.Write(ProtobufEvent("ADDED", ProtobufThing("b", "11")) + deleted.substr(0, 2));
  Await([&] { return log_.size() == 2; });
  watch.Write(deleted.substr(2) + ProtobufEvent("ADDED", ProtobufThing("c", "13")).substr(0, 20));
  watch.Close();
  EXPECT_THAT(server_.Next("watch=true").line, HasSubstr("resourceVersion=12"));
  EXPECT_THAT(log_, ElementsAre("set a", "set b", "remove ns/a a"));
}

TEST_F(Informers, BadProtobufIsListedAgainAndRemovesNothing) {
  const std::string page = ProtobufPage(ProtobufThing("a", "1"));
  for (const std::string& breakage : {ProtobufEvent("ERROR", IntField(6, 410)), ProtobufEvent("ADDED", "\x0f"),
                                      ProtobufFrame(BytesField(1, "ADDED"))}) {
    log_.clear();
    Start({.protobuf = kThingFields});
    server_.Next("limit=").Reply(200, page);
    const MockCall watch = server_.Next("watch=true");
    watch.Begin(200, kProtobufStream);
    watch.Write(breakage);
    server_.Next("limit=").Reply(200, page.substr(0, page.size() - 1));
    server_.Next("limit=").Reply(200, page);
    server_.Next("watch=true");
    EXPECT_THAT(log_, ElementsAre("set a"));
  }
}

TEST_F(Informers, TakesJsonFromAServerThatHasNoProtobuf) {
  Start({.protobuf = kThingFields});
  Serve({Thing("a", "A", 1)}).Write(WatchEvent("ADDED", Thing("b", "B", 11)));
  Await([&] { return log_.size() == 2; });
  EXPECT_THAT(log_, ElementsAre("set A", "set B"));
}

}  // namespace
}  // namespace muster
