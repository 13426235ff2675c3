#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/engine.h"
#include "engine/explain/inspector.h"
#include "web/filter.h"
#include "web/journal.h"
#include "web/leader_route.h"
#include "web/view_cache.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(TextFilter, QuotesAskForAWholeName) {
  EXPECT_TRUE(TextFilter(" JOB-1 ").Matches("gang ml/job-10"));
  EXPECT_TRUE(TextFilter(R"("job-1")").Matches("Preempted by gang ml/job-1."));
  for (const char* other : {"gang ml/job-10", "ml/my-job-1", "ml/job-1.a", "ml/a.job-1", ""})
    EXPECT_FALSE(TextFilter(R"("job-1")").Matches(other)) << other;
}

TEST(LeaderRoute, SendsACallerOnlyWhereItCanGo) {
  const ServerRequest local{.from_loopback = true};
  const ServerRequest proxied{.headers = {{"x-forwarded-for", "192.0.2.9"}}};
  const auto leader_at = [](const char* host, bool everywhere, bool here) {
    return ReplicaStatus{.leader =
                             ReplicaStatus::Leader{"muster-1", "ns", ListenAddress{host, 8080}, everywhere, here}};
  };
  EXPECT_EQ(LeaderUrlFor({}, leader_at("192.0.2.1", true, false)), "http://192.0.2.1:8080/");
  EXPECT_EQ(LeaderUrlFor({}, leader_at("2001:db8::1", true, false)), "http://[2001:db8::1]:8080/");
  EXPECT_EQ(LeaderUrlFor(local, leader_at("192.0.2.1", true, true)), "http://localhost:8080/");
  EXPECT_EQ(LeaderUrlFor(local, leader_at("192.0.2.1", true, false)), std::nullopt);
  EXPECT_EQ(LeaderUrlFor(proxied, leader_at("192.0.2.1", true, false)), std::nullopt);
  EXPECT_EQ(LeaderUrlFor({}, leader_at("127.0.0.1", false, true)), std::nullopt);
  EXPECT_EQ(LeaderUrlFor({}, leader_at("not a host", false, false)), std::nullopt);
  EXPECT_EQ(QueryStringOf({.query = {{"job", "gang ml/a\r\n"}, {"page", "2"}}}), "?job=gang%20ml%2Fa%0D%0A&page=2");
}

TEST(ViewCache, SpendsASmallPartOfACoreHoweverManyViewsAreWatched) {
  for (const int views : {1, 6}) {
    ViewCache::Clock::time_point now;
    ViewCache::Clock::duration cpu{};
    ViewCache cache({.now = [&] { return now; }, .cpu = [&] { return cpu; }});
    const auto make = [&] { return cpu += 200ms; };
    for (; now.time_since_epoch() < 1h; now += 1s) {
      for (int view = 0; view < views; ++view) cache.Get<ViewCache::Clock::duration>(std::to_string(view), make);
    }
    EXPECT_NEAR(std::chrono::duration<double>(cpu) / 1h, 0.025, 0.001) << views;
  }
}

class JournalTest : public testing::Test {
 protected:
  ObjectRef AddPod(const std::string& name) {
    const ObjectRef ref{"Pod", "ml", name, "uid-" + name};
    engine_.Set(Pod{.ref = ref, .scheduler_name = "muster", .demands = std::make_shared<const Demands>()});
    std::ignore = engine_.Decide(now_);
    return ref;
  }
  void Decide(const Decision& decision) { journal_.Decided({decision}, engine_.Inspect(), now_); }

  std::vector<std::string> Entries() const {
    std::vector<std::string> entries;
    for (const auto& story : journal_.Stories([](const JobStory&) { return true; })) {
      for (const JobEvent& event : story->events)
        entries.push_back(story->title + ' ' + event.kind + (event.message.empty() ? "" : ": ") + event.message);
    }
    return entries;
  }

  Time now_{1000h};
  Engine engine_{Settings{}};
  JobJournal journal_{/*most_of_each=*/2};
};

TEST_F(JournalTest, EntersOnlyWhatWasCarriedOut) {
  const ObjectRef pod = AddPod("a");
  for (const BindOutcome outcome : {BindOutcome::kRefused, BindOutcome::kUnknown, BindOutcome::kBound}) {
    EXPECT_THAT(Entries(), ElementsAre());
    Decide(Bind{pod, "n1"});
    journal_.BindEnded(pod, outcome);
  }
  Decide(Evict{pod, "Preempted"});
  journal_.EvictionEnded(pod, EvictionOutcome::kRefused);
  EXPECT_THAT(Entries(), ElementsAre("pod ml/a Bound"));

  const ObjectRef job{"batch/Job", "ml", "a", "uid-of-job"};
  Decide(Suspend{job, {Evict{pod, "Reclaimed"}}});
  engine_.Remove(Pod{.ref = pod});
  journal_.SuspensionEnded(job, SuspensionOutcome::kAccepted);
  EXPECT_THAT(Entries(), ElementsAre("pod ml/a Bound", "pod ml/a Reclaimed"));
  EXPECT_THAT(journal_.RecentEvictions(), ElementsAre(testing::Field(&PastEviction::job, "pod ml/a")));
}

TEST_F(JournalTest, AWaitIsOneEventWhileItsCauseStaysAndAStoryHandedOutDoesNotChange) {
  const ObjectRef pod = AddPod("a");
  Decide(ReportWaiting{pod, "1 fits", ReasonCode::kHeld});
  const auto before = journal_.Stories([](const JobStory&) { return true; });
  Decide(ReportWaiting{pod, "2 fit", ReasonCode::kHeld});
  Decide(ReportWaiting{pod, "closed", ReasonCode::kQueueClosed});
  EXPECT_THAT(Entries(), ElementsAre("pod ml/a Waiting: 2 fit", "pod ml/a Waiting: closed"));
  EXPECT_THAT(before.at(0)->events, ElementsAre(testing::Field(&JobEvent::message, "1 fits")));
}

TEST_F(JournalTest, ALateAnswerTakesItsPlaceInTime) {
  const ObjectRef pod = AddPod("a");
  Decide(ReportWaiting{pod});
  Decide(Evict{pod, "Preempted"});
  now_ += 1s;
  Decide(LogJob{std::make_shared<JobRecord>(JobRecord{.ref = pod, .state = JobRecord::State::kStopped})});
  journal_.EvictionEnded(pod, EvictionOutcome::kAccepted);
  EXPECT_THAT(Entries(), ElementsAre("pod ml/a Waiting", "pod ml/a Preempted", "pod ml/a Ended: stopped"));
}

TEST_F(JournalTest, OrdinaryJobsDoNotCrowdOutOneThatWasPreempted) {
  const ObjectRef victim = AddPod("victim");
  Decide(Evict{victim, "Preempted"});
  journal_.EvictionEnded(victim, EvictionOutcome::kAccepted);
  for (const char* name : {"a", "b", "c"}) Decide(ReportWaiting{AddPod(name)});
  EXPECT_THAT(Entries(), ElementsAre("pod ml/victim Preempted", "pod ml/c Waiting", "pod ml/b Waiting"));
}

}  // namespace
}  // namespace muster
