#include "kube/client.h"

#include <gmock/gmock.h>

#include <optional>
#include <thread>
#include <vector>

#include "tests/kube/mock_server.h"
#include "tests/support/process.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Client : public MockServerTest {
 protected:
  void Send(ApiRequest request) {
    client_.Send(std::move(request), [this](ApiResponse response) { answers_.push_back(std::move(response)); });
  }
  const ApiResponse& FirstAnswer() {
    Await([&] { return !answers_.empty(); });
    return answers_.front();
  }

  std::vector<ApiResponse> answers_;
};

TEST_F(Client, BoundsRequestsInFlightButNotUrgentOnes) {
  for (const char* path : {"/a", "/b", "/c"}) Send({.path = path});
  const MockCall first = server_.Next("/a");
  server_.Next("/b");
  Flush();
  EXPECT_EQ(server_.unclaimed(), 0);
  first.Reply(200);
  server_.Next("/c");
}

TEST_F(Client, SendsAgainAfter429) {
  Send({.method = "POST", .path = "/a", .body = "payload"});
  server_.Next().Reply(429, "{}", "Retry-After: 1\r\n");
  const MockCall again = server_.Next("POST /a");
  EXPECT_EQ(again.body, "payload");
  again.Reply(201);
  EXPECT_EQ(FirstAnswer().status, 201);
}

TEST_F(Client, HandsOver429WhenAsked) {
  Send({.path = "/a", .retry_throttled = false});
  server_.Next().Reply(429, R"({"message": "slow down"})", "Retry-After: 7\r\n");
  EXPECT_EQ(FirstAnswer().retry_after, 7s);
  EXPECT_EQ(FirstAnswer().Message(), "slow down (HTTP 429)");
}

TEST_F(Client, AsksTheGuardWhenAQueuedRequestsTurnComes) {
  bool allowed = true;
  for (const char* path : {"/a", "/b"}) client_.Send({.path = path}, {});
  Send({.path = "/guarded", .guard = [&] { return allowed; }});
  const MockCall first = server_.Next("/a");
  allowed = false;
  first.Reply(200);
  EXPECT_FALSE(FirstAnswer().sent);
}

TEST_F(Client, SilenceMayHaveBeenApplied) {
  Send({.method = "POST", .path = "/a", .timeout = 50ms});
  EXPECT_EQ(FirstAnswer().status, 0);
  EXPECT_TRUE(FirstAnswer().sent);
}

TEST_F(Client, ARefusedConnectionWasNotApplied) {
  ApiClient client(loop_, {.server = fmt::format("http://127.0.0.1:{}", FreePort())});
  EXPECT_FALSE(client.Call({.method = "POST", .path = "/a"}).sent);
}

TEST_F(Client, ACancelledGroupFreesItsSlotsAndCallsNothing) {
  std::optional<RequestGroup> group(client_);
  for (const char* path : {"/a", "/b", "/c"}) group->Send({.path = path}, [](const ApiResponse&) { ADD_FAILURE(); });
  Send({.path = "/kept"});
  server_.Next("/a");
  server_.Next("/b");
  group.reset();
  server_.Next("/kept").Reply(200);
  EXPECT_TRUE(FirstAnswer().ok());
  EXPECT_EQ(server_.unclaimed(), 0);
}

TEST_F(Client, JoinsLinesThatArriveInPieces) {
  std::vector<std::string> lines;
  Send({.path = "/watch", .on_event = [&](std::string_view line) { lines.emplace_back(line); }});
  const MockCall watch = server_.Next();
  watch.Begin();
  watch.Write("one\ntw");
  Await([&] { return !lines.empty(); });
  watch.Write("o\n\nthree\ncut");
  watch.Close();
  FirstAnswer();
  EXPECT_THAT(lines, ElementsAre("one", "two", "three"));
}

TEST_F(Client, KeepsAPathPrefixImpersonatesAndSendsNoTokenInTheClear) {
  ApiClient client(
      loop_, {.server = server_.url() + "/k8s/c1/", .token = "secret", .impersonation = {{"Impersonate-User", "ana"}}});
  client.Send({.path = "/api"}, {});
  const MockCall call = server_.Next();
  EXPECT_EQ(call.line, "GET /k8s/c1/api");
  EXPECT_THAT(call.headers, HasSubstr("Impersonate-User: ana"));
  EXPECT_THAT(call.headers, Not(HasSubstr("secret")));
}

TEST_F(Client, GoesThroughTheKubeconfigsProxy) {
  const std::string target = fmt::format("127.0.0.1:{}", FreePort());
  ApiClient client(loop_, {.server = "https://" + target, .proxy_url = server_.url()});
  client.Send({.path = "/api"}, {});
  EXPECT_EQ(server_.Next().line, "CONNECT " + target);
}

TEST(Loop, RunsTimersInOrderAndWakesForAnotherThread) {
  EventLoop loop;
  std::vector<int> order;
  Timer first(loop);
  Timer cancelled(loop);
  Timer second(loop);
  std::jthread other;
  first.Start(0ms, [&] {
    order.push_back(1);
    cancelled.Cancel();
  });
  cancelled.Start(0ms, [&] { order.push_back(-1); });
  second.Start(2ms, [&] {
    order.push_back(2);
    other = std::jthread([&] {
      loop.Post([&] { order.push_back(3); });
      loop.Stop();
    });
  });
  loop.Run();
  EXPECT_THAT(order, ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace muster
