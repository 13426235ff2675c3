#include "scheduler/scheduler.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "scheduler/wall_clock.h"
#include "web/journal.h"

namespace muster {

using namespace std::chrono_literals;

// With a lease of 15 seconds, a leader that dies loses less than a minute of any pod's time.
constexpr Duration kSaveAccountsEvery = 30s;

namespace {

// Anyone could give an object in their own namespace the name of one of Muster's requests for nodes.
bool IsStrangersRequest(const ApiClient& client, const Object& object) {
  return (std::holds_alternative<NodeRequestRecord>(object) || std::holds_alternative<NodeRequestAnswer>(object)) &&
         RefOf(object).ns != client.config().default_namespace;
}

}  // namespace

Scheduler::Scheduler(ApiClient& client, Settings settings, SchedulerMetrics& metrics,
                     std::function<void(bool synced)> readiness_changed)
    : client_(client),
      metrics_(metrics),
      readiness_changed_(std::move(readiness_changed)),
      claims_(settings.scheduler_names),
      rescheduling_(settings.rescheduling),
      engine_(std::move(settings)),
      soon_(client.loop()),
      wake_(client.loop()),
      gauges_due_(client.loop()),
      gauges_expire_(client.loop()),
      feed_(client, {.set =
                         [this](Object object) {
                           if (pretended_gone_.contains(RefOf(object).uid) || IsStrangersRequest(client_, object))
                             return;
                           if (observer_) observer_(object, true);
                           ++news_;
                           claims_.Set(object);
                           engine_.Set(std::move(object));
                           DecideSoon();
                         },
                     .remove =
                         [this](const Object& object) {
                           if (IsStrangersRequest(client_, object)) return;
                           pretended_gone_.erase(RefOf(object).uid);
                           if (observer_) observer_(object, false);
                           ++news_;
                           claims_.Remove(object);
                           engine_.Remove(object);
                           DecideSoon();
                         },
                     .synced = [this] { DecideSoon(); }}) {}

void Scheduler::Lead(std::unique_ptr<Executor> executor) {
  executor_ = std::move(executor);
  deciding_ = true;
  engine_.KeepAccounts();
  accounts_due_.Start(kSaveAccountsEvery, [this] { SaveAccounts(); });
  FollowLoad();
  DecideSoon();
}

void Scheduler::StopDeciding() {
  SaveAccounts();
  deciding_ = false;
}

void Scheduler::SaveAccounts() {
  if (!deciding_) return;
  accounts_due_.Start(kSaveAccountsEvery, [this] { SaveAccounts(); });
  if (!synced_) return;
  now_ = std::max(now_, WallTime());
  std::vector<Decision> decisions = engine_.SaveAccounts(now_);
  if (decisions.empty()) return;
  executor_->Execute(std::move(decisions));
  DecideSoon();
}

void Scheduler::Configure(Settings settings) {
  claims_.SetSchedulerNames(settings.scheduler_names);
  rescheduling_ = settings.rescheduling;
  FollowLoad();
  engine_.Configure(std::move(settings));
  DecideSoon();
}

void Scheduler::PretendGone(const ObjectRef& pod) {
  pretended_gone_.insert(pod.uid);
  engine_.Remove(Pod{.ref = pod});
  DecideSoon();
}

void Scheduler::Inspect(std::function<void(const Inspector&)> look) {
  looks_.push_back(std::move(look));
  DecideSoon();
}

Answers Scheduler::answers() {
  return {.bind_ended =
              [this](const ObjectRef& pod, BindOutcome outcome, std::string_view detail) {
                if (journal_) journal_->BindEnded(pod, outcome);
                engine_.BindEnded(pod, outcome, detail);
                DecideSoon();
              },
          .eviction_ended =
              [this](const ObjectRef& pod, EvictionOutcome outcome) {
                if (journal_) journal_->EvictionEnded(pod, outcome);
                engine_.EvictionEnded(pod, outcome);
                DecideSoon();
              },
          .suspension_ended =
              [this](const ObjectRef& job, SuspensionOutcome outcome) {
                if (journal_) journal_->SuspensionEnded(job, outcome);
                engine_.SuspensionEnded(job, outcome);
                DecideSoon();
              },
          .device_conflict =
              [this](const ObjectRef& pod, const DeviceId& device, const ObjectRef& rival) {
                engine_.DeviceConflict(pod, device, rival);
                DecideSoon();
              },
          .node_request_refused =
              [this](NodeRequestAnswer refusal) {
                engine_.Set(std::move(refusal));
                DecideSoon();
              }};
}

// A reading is no cause for a round of its own: it waits for the strategy's next look.
void Scheduler::FollowLoad() {
  load_.reset();
  metrics_.SetLostLoadSources(0);
  if (!deciding_ || !rescheduling_.load) return;
  load_.emplace(client_, rescheduling_, metrics_, [this](Object reading) { engine_.Set(std::move(reading)); });
}

// After whatever else has already arrived, so that one round sees a whole batch of facts.
void Scheduler::DecideSoon() {
  if (!soon_.pending()) soon_.Start(resting_until_ - SteadyClock::now(), [this] { Decide(); });
}

void Scheduler::Decide() {
  if (const bool synced = feed_.synced(); synced != std::exchange(synced_, synced)) readiness_changed_(synced);
  const auto looks = std::exchange(looks_, {});
  if (!synced_ || !deciding_) return;

  const SteadyClock::time_point started = SteadyClock::now();
  now_ = std::max(now_, WallTime());
  std::vector<Decision> decisions = engine_.Decide(now_);
  news_ += decisions.empty() ? 0 : 1;
  metrics_.CountDecide(std::chrono::duration<double>(SteadyClock::now() - started).count());
  // Before the executor, which may tell the engine something.
  if (journal_) journal_->Decided(decisions, engine_.Inspect(), now_);
  for (const auto& look : looks) look(engine_.Inspect());
  RefreshGauges();
  if (!decisions.empty()) executor_->Execute(std::move(decisions));

  const Time wake = engine_.NextWake();
  if (wake >= kNever) return wake_.Cancel();
  // A write and its answer take the loop several rounds. Were each to wait for a slice of a long search, so would
  // everyone's binds, so a fifth of the time is theirs.
  if (const SteadyClock::time_point ended = SteadyClock::now(); wake <= now_) {
    resting_until_ = ended + std::min<SteadyClock::duration>((ended - started) / 4, 50ms);
  }
  // The wall clock may be stepped during a long sleep.
  const Duration sleep = wake <= now_ ? 0ms : std::clamp<Duration>(wake - WallTime(), 0ms, 1min);
  wake_.Start(sleep, [this] { DecideSoon(); });
}

// Reading them visits every gang, so a burst of rounds shares one reading, with one more after the last.
void Scheduler::RefreshGauges() {
  const SteadyClock::duration rest = gauges_read_ + 2s - SteadyClock::now();
  if (rest > 0s) {
    if (!gauges_due_.pending()) gauges_due_.Start(rest, [this] { DecideSoon(); });
    return;
  }
  const Time expiry = metrics_.ReadGauges(engine_.Inspect(), engine_.Totals());
  gauges_read_ = SteadyClock::now();
  // An agent that dies causes no event.
  if (expiry >= kNever) return gauges_expire_.Cancel();
  gauges_expire_.Start(std::min<Duration>(expiry - now_, 1h), [this] { DecideSoon(); });
}

}  // namespace muster
