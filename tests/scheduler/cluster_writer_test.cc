#include "scheduler/cluster_writer.h"

#include <gmock/gmock.h>

#include <optional>

#include "tests/kube/mock_server.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const ObjectRef kPod{"Pod", "ns", "p", "U"};
constexpr std::string_view kReadPod = "GET /api/v1/namespaces/ns/pods/p";
constexpr std::string_view kUnboundPod = R"({"metadata": {"uid": "U", "resourceVersion": "1"}})";
constexpr std::string_view kBoundPod = R"({"metadata": {"uid": "U"}, "spec": {"nodeName": "n1"}})";
constexpr std::string_view kNamesake = R"({"metadata": {"uid": "other"}})";

class Writer : public MockServerTest {
 protected:
  void Start(std::vector<Decision> decisions, ReporterOptions options = {.hold_back = 1h}) {
    bind_outcome_.reset();
    eviction_outcome_.reset();
    writer_.emplace(
        WriteAccess{client_, [this] { return leading_; }, [](const std::string&) { return "v1"; }},
        Answers{.bind_ended = [this](const ObjectRef&, BindOutcome outcome, auto) { bind_outcome_ = outcome; },
                .eviction_ended = [this](const ObjectRef&, EvictionOutcome outcome) { eviction_outcome_ = outcome; }},
        metrics_, std::move(options));
    writer_->Execute(std::move(decisions));
  }

  void ExpectQuiet() {
    Flush();
    EXPECT_EQ(server_.unclaimed(), 0);
  }

  bool leading_ = true;
  std::optional<BindOutcome> bind_outcome_;
  std::optional<EvictionOutcome> eviction_outcome_;
  SchedulerMetrics metrics_;
  std::optional<ClusterWriter> writer_;
};

TEST_F(Writer, TellsWhatBecameOfABind) {
  const struct {
    const char* name;
    int status;
    std::string_view body;
    std::string_view pod;  // Empty if it is not read.
    BindOutcome outcome;
  } cases[] = {
      {"accepted", 201, "{}", "", BindOutcome::kBound},
      {"a server error may have been applied", 504, "{}", "", BindOutcome::kUnknown},
      {"an earlier attempt was applied", 409, "{}", kBoundPod, BindOutcome::kSuperseded},
      {"the name was reused", 409, "{}", kNamesake, BindOutcome::kSuperseded},
      {"a conflict that the watch would never explain", 409, "{}", kUnboundPod, BindOutcome::kRefused},
      {"forbidden", 403, "{}", kUnboundPod, BindOutcome::kRefused},
      {"a broken webhook", 500, R"({"message": "failed calling webhook"})", kUnboundPod, BindOutcome::kRefused},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Start({Bind{kPod, "n1"}});
    server_.Next("POST /api/v1/namespaces/ns/pods/p/binding").Reply(c.status, c.body);
    if (!c.pod.empty()) server_.Next(kReadPod).Reply(200, c.pod);
    Await([&] { return bind_outcome_.has_value(); });
    EXPECT_EQ(bind_outcome_, c.outcome);
  }
}

TEST_F(Writer, TellsWhatBecameOfAnEviction) {
  const struct {
    const char* name;
    int status;
    std::string_view body;
    std::string_view pod;
    EvictionOutcome outcome;
  } cases[] = {
      {"a budget", 429, R"({"details": {"causes": [{"reason": "DisruptionBudget"}]}})", kBoundPod,
       EvictionOutcome::kRefused},
      {"a busy server", 429, "{}", "", EvictionOutcome::kUnknown},
      {"the name was reused", 409, "{}", kNamesake, EvictionOutcome::kAccepted},
      {"accepted", 201, "{}", "", EvictionOutcome::kAccepted},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Start({Evict{kPod, "Preempted", c.name}});
    server_.Next("/eviction").Reply(c.status, c.body);
    if (!c.pod.empty()) server_.Next(kReadPod).Reply(200, c.pod);
    Await([&] { return eviction_outcome_.has_value(); });
    EXPECT_EQ(eviction_outcome_, c.outcome);
  }
  EXPECT_THAT(server_.Next("/events").body, HasSubstr(R"("message":"accepted")"));
}

TEST_F(Writer, ReportsWaitForBindsAndOnlyTheLatestIsWritten) {
  const ObjectRef other{"Pod", "ns", "other", "O"};
  Start({ReportWaiting{kPod, "stale"}, Bind{other, "n1"}, ReportWaiting{kPod, "current"}});
  const MockCall binding = server_.Next("/binding");
  ExpectQuiet();
  binding.Reply(201);
  server_.Next(kReadPod).Reply(200, kUnboundPod);
  EXPECT_THAT(server_.Next("/events").body, HasSubstr("Successfully assigned ns/other to n1"));
  const MockCall patch = server_.Next("PATCH");
  EXPECT_THAT(patch.body, HasSubstr("current"));
  patch.Reply(200);
  EXPECT_THAT(server_.Next("/events").body, HasSubstr("FailedScheduling"));
  ExpectQuiet();
}

TEST_F(Writer, ABindThatHangsDoesNotHoldReportsForEver) {
  Start({Bind{kPod, "n1"}, Notice{.about = kPod, .reason = "Late"}}, {.hold_back = 10ms});
  EXPECT_THAT(server_.Next("/events").body, HasSubstr("Late"));
}

TEST_F(Writer, AReasonThatLosesARaceWithABindIsDropped) {
  Start({ReportWaiting{kPod, "no room"}});
  server_.Next(kReadPod).Reply(200, kUnboundPod);
  server_.Next("PATCH").Reply(409);
  server_.Next(kReadPod).Reply(200, kBoundPod);
  Await([&] { return writer_->backlog() == Executor::Backlog::kNone; });
  ExpectQuiet();
}

TEST_F(Writer, AFailedReportGivesWayToANewerOne) {
  Start({ReportWaiting{kPod, "stale"}});
  const MockCall read = server_.Next(kReadPod);
  writer_->Execute({ReportWaiting{kPod, "current"}});
  read.Reply(503);
  server_.Next(kReadPod).Reply(200, kUnboundPod);
  EXPECT_THAT(server_.Next("PATCH").body, HasSubstr("current"));
}

TEST_F(Writer, AnEventKeepsItsNameWhenSentAgainAndTheOldestIsDroppedAtTheLimit) {
  Start({Notice{.about = kPod, .reason = "Old"}, Notice{.about = kPod, .reason = "New"}}, {.max_events = 1});
  const MockCall first = server_.Next("/events");
  EXPECT_THAT(first.body, HasSubstr("New"));
  first.Reply(500);
  EXPECT_EQ(server_.Next("/events").body, first.body);
}

TEST_F(Writer, ANominationIsWrittenBeforeTheEvictionThatItIsFor) {
  Start({Evict{{"Pod", "ns", "victim", "V"}}, Nominate{kPod, "n1"}});
  server_.Next(kReadPod).Reply(200, kUnboundPod);
  const MockCall patch = server_.Next("PATCH");
  ExpectQuiet();
  patch.Reply(200);
  server_.Next("/victim/eviction");
}

TEST_F(Writer, ANominationThatMetAConflictStillGoesBeforeTheEviction) {
  Start({Evict{{"Pod", "ns", "victim", "V"}}, Nominate{kPod, "n1"}});
  server_.Next(kReadPod).Reply(200, kUnboundPod);
  server_.Next("PATCH").Reply(409);
  server_.Next(kReadPod).Reply(200, kUnboundPod);
  const MockCall patch = server_.Next("PATCH");
  ExpectQuiet();
  patch.Reply(200);
  server_.Next("/victim/eviction");
}

TEST_F(Writer, BindsOnlyOnceTheClaimIsBound) {
  const std::string claim = "/api/v1/namespaces/ns/persistentvolumeclaims/c";
  Start({Bind{kPod, "n1", {.volumes = {{.claim = {"PersistentVolumeClaim", "ns", "c"}}}}}});
  server_.Next("GET " + claim).Reply(200);
  server_.Next("PATCH " + claim).Reply(200);
  server_.Next("GET " + claim)
      .Reply(200, R"({"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "n1"}}})");
  server_.Next(kReadPod).Reply(200, kUnboundPod);
  const MockCall poll = server_.Next("GET " + claim);
  ExpectQuiet();
  poll.Reply(200, R"({"spec": {"volumeName": "v"}, "metadata": {"annotations": {
      "volume.kubernetes.io/selected-node": "n1", "pv.kubernetes.io/bind-completed": "yes"}}})");
  server_.Next("/binding");
}

TEST_F(Writer, WritesNothingWithoutTheLease) {
  leading_ = false;
  Start({Bind{kPod, "n1"}, Evict{kPod}, Notice{.about = kPod}}, {.hold_back = 0ms});
  Await([&] { return bind_outcome_ && eviction_outcome_; });
  ExpectQuiet();
}

}  // namespace
}  // namespace muster
