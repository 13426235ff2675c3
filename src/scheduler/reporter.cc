#include "scheduler/reporter.h"

#include <fmt/format.h>

#include <utility>

#include "kube/backoff.h"
#include "scheduler/wall_clock.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

std::string StatusKey(std::string_view topic, const ObjectRef& object) {
  return fmt::format("{}/{}/{}", topic, object.Key(), object.uid);
}

}  // namespace

ReportWriter::ReportWriter(const WriteAccess& access, SchedulerMetrics& metrics, ReporterOptions options)
    : access_(access),
      metrics_(metrics),
      options_(std::move(options)),
      next_serial_(std::chrono::system_clock::now().time_since_epoch() / 1ns),
      pump_(access.client.loop()),
      wake_(access.client.loop()),
      channel_(access, /*urgent=*/true) {}

void ReportWriter::Report(Lane lane, std::string_view topic, Amendment amendment, std::optional<Notice> event) {
  if (access_.api_version(amendment.object.kind).empty()) return;
  const auto [place, added] = statuses_.try_emplace(StatusKey(topic, amendment.object));
  Status& status = place->second;
  status.lane = lane;
  status.amendment = std::move(amendment);
  status.event = std::move(event);
  if (added) Enqueue(lane, place->first);
}

void ReportWriter::Withdraw(std::string_view topic, const ObjectRef& object) {
  if (statuses_.empty()) return;
  if (const auto found = statuses_.find(StatusKey(topic, object)); found != statuses_.end()) found->second = {};
}

void ReportWriter::Record(Notice notice) {
  // A gang that only labels define has no object to carry an event.
  if (access_.api_version(notice.about.kind).empty()) return;
  if (events_.size() + retries_.size() >= options_.max_events && !events_.empty()) {
    events_.pop_front();
    metrics_.CountDroppedReport();
  }
  events_.push_back({.notice = std::move(notice), .time = WallTime(), .serial = next_serial_++});
  PumpSoon();
}

void ReportWriter::AfterHolds(EventLoop::Task task) {
  after_holds_.push_back(std::move(task));
  PumpSoon();
}

void ReportWriter::SetBinding(bool binding) {
  if (std::exchange(binding_, binding) == binding) return;
  const SteadyClock::time_point now = SteadyClock::now();
  if (binding && now >= quiet_at_) binding_since_ = now;
  if (!binding) quiet_at_ = now + 50ms;
  PumpSoon();
}

bool ReportWriter::idle() const {
  return in_flight_ == 0 && hold_lane_.empty() && status_lane_.empty() && events_.empty();
}

void ReportWriter::Enqueue(Lane lane, const std::string& key) {
  (lane == Lane::kHold ? hold_lane_ : status_lane_).push_back(key);
  PumpSoon();
}

void ReportWriter::PumpSoon() {
  if (!pump_.pending()) pump_.Start(0s, [this] { Pump(); });
}

void ReportWriter::Pump() {
  while (!hold_lane_.empty() && holds_in_flight_ < options_.max_in_flight) SendStatus(Lane::kHold);
  if (hold_lane_.empty() && holds_in_flight_ == 0) {
    for (const EventLoop::Task& task : std::exchange(after_holds_, {})) task();
  }
  while ((!status_lane_.empty() || !events_.empty()) && in_flight_ < Allowance()) {
    // Events get a turn now and then, so that a stream of statuses cannot keep them waiting for ever.
    constexpr uint64_t kTurns = 4;
    const bool event = status_lane_.empty() || (!events_.empty() && next_serial_++ % kTurns == 0);
    event ? SendEvent() : SendStatus(Lane::kStatus);
  }
  metrics_.SetPendingReports(statuses_.size() + events_.size());
}

// How many reports may be in flight now. Arranges a wake-up for when that grows by itself.
int ReportWriter::Allowance() {
  const SteadyClock::time_point now = SteadyClock::now();
  const auto until = [&](SteadyClock::time_point time, int allowance) {
    wake_.Start(time - now, [this] { Pump(); });
    return allowance;
  };
  if (now < resume_at_) return until(resume_at_, 0);
  const SteadyClock::time_point overdue = binding_since_ + options_.hold_back * (status_lane_.empty() ? 5 : 1);
  if (binding_) return now < overdue ? until(overdue, 0) : 1;
  if (now < quiet_at_) return until(quiet_at_, now < overdue ? 0 : 1);
  return options_.max_in_flight;
}

void ReportWriter::SendStatus(Lane lane) {
  std::deque<std::string>& keys = lane == Lane::kHold ? hold_lane_ : status_lane_;
  const std::string key = std::move(keys.front());
  keys.pop_front();
  Status& status = statuses_.at(key);
  if (!status.amendment) {
    statuses_.erase(key);
    return;
  }
  ++in_flight_;
  if (lane == Lane::kHold) ++holds_in_flight_;
  const Status sent = std::exchange(status, {});
  channel_.Amend(*sent.amendment, [this, key, sent](const Amended& result) { StatusEnded(key, sent, result); });
}

void ReportWriter::StatusEnded(const std::string& key, Status sent, const Amended& result) {
  --in_flight_;
  if (sent.lane == Lane::kHold) --holds_in_flight_;
  PumpSoon();
  if (result.failure && result.failure->status != 409 && result.failure->status != 404) {
    NoteFailure(sent.amendment->object, *result.failure);
  }
  if (!result.failure && result.change.need == Change::Need::kPatch && sent.event) Record(*sent.event);

  Status& latest = statuses_.at(key);
  // The engine will not repeat itself, so a missing permission is waited out too.
  if (result.retryable() || (result.failure && result.failure->status == 403)) {
    const int failures = sent.failures + 1;
    const Lane lane = sent.lane;
    if (!latest.amendment) latest = std::move(sent);
    latest.failures = failures;
    // A conflict is often with Muster's own report on the same pod, and evictions must not overtake a hold for that.
    constexpr int kConflictsRetriedAtOnce = 3;
    if (lane == Lane::kHold && result.failure->status == 409 && failures <= kConflictsRetriedAtOnce)
      return Enqueue(lane, key);
    Retry(failures, [this, lane, key] { Enqueue(lane, key); });
  } else if (latest.amendment) {
    Enqueue(latest.lane, key);
  } else {
    if (result.failure) metrics_.CountDroppedReport();
    statuses_.erase(key);
  }
}

void ReportWriter::SendEvent() {
  Event event = std::move(events_.front());
  events_.pop_front();
  Write write = EventWrite(event.notice, {.component = options_.component,
                                          .instance = options_.instance,
                                          .time = event.time,
                                          .api_version = access_.api_version(event.notice.about.kind),
                                          .serial = event.serial});
  ++in_flight_;
  channel_.Send(std::move(write), [this, event = std::move(event)](const ApiResponse& response) mutable {
    constexpr int kMaxAttempts = 20;
    --in_flight_;
    PumpSoon();
    // 409: an earlier attempt was recorded. 404: the namespace is gone.
    if (response.ok() || response.status == 409 || response.status == 404) return;
    NoteFailure(event.notice.about, response);
    if (!response.transient() || ++event.failures >= kMaxAttempts) return metrics_.CountDroppedReport();
    Retry(event.failures, [this, event] {
      events_.push_back(event);
      PumpSoon();
    });
  });
}

void ReportWriter::Retry(int failures, EventLoop::Task task) {
  const auto timer = retries_.emplace(retries_.end(), access_.client.loop());
  timer->Start(BackoffAfter(failures, 1min), [this, timer, task = std::move(task)] {
    retries_.erase(timer);
    task();
  });
}

void ReportWriter::NoteFailure(const ObjectRef& object, const ApiResponse& response) {
  complaints_.Log(fmt::format("could not report on {} {}: {}", object.kind, object.Path(), response.Message()));
  if (response.status == 0) resume_at_ = SteadyClock::now() + 500ms;
}

}  // namespace muster
