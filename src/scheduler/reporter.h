#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/complaints.h"
#include "scheduler/metrics.h"
#include "scheduler/write_channel.h"

namespace muster {

struct ReporterOptions {
  std::string component = "muster";  // Who events are from.
  std::string instance;
  size_t max_events = 100'000;  // Waiting at once; beyond that the oldest is dropped.
  int max_in_flight = 8;
  // While binds are in flight, statuses wait this long and events five times as long, and then go one at a time.
  std::chrono::milliseconds hold_back = std::chrono::seconds(2);
};

// Writes statuses and events in the background, and retries until the server takes them or refuses for good.
// It holds at most one status of each topic for an object: the latest.
class ReportWriter {
 public:
  // Served in this order. Holds are written even during a backlog of binds, as capacity depends on them.
  enum class Lane : uint8_t { kHold, kStatus };

  ReportWriter(const WriteAccess& access, SchedulerMetrics& metrics, ReporterOptions options);

  // `event` follows if the object had to be changed.
  void Report(Lane lane, std::string_view topic, Amendment amendment, std::optional<Notice> event = std::nullopt);
  // Drops a status that has yet to be sent.
  void Withdraw(std::string_view topic, const ObjectRef& object);
  void Record(Notice notice);

  // Runs `task` once every hold reported so far has had one attempt, not counting a few conflicts.
  void AfterHolds(EventLoop::Task task);
  void SetBinding(bool binding);
  // Nothing is in flight or ready to go; failed reports may be waiting for another attempt.
  bool idle() const;

 private:
  struct Status {
    Lane lane = Lane::kStatus;
    std::optional<Amendment> amendment;  // Unset while the latest is in flight, or once withdrawn.
    std::optional<Notice> event;
    int failures = 0;
  };
  struct Event {
    Notice notice;
    Time time;
    uint64_t serial = 0;
    int failures = 0;
  };

  void Enqueue(Lane lane, const std::string& key);
  void PumpSoon();
  void Pump();
  int Allowance();
  void SendStatus(Lane lane);
  void StatusEnded(const std::string& key, Status sent, const Amended& result);
  void SendEvent();
  void Retry(int failures, EventLoop::Task task);
  void NoteFailure(const ObjectRef& object, const ApiResponse& response);

  const WriteAccess& access_;
  SchedulerMetrics& metrics_;
  const ReporterOptions options_;
  // Each is in exactly one place: a lane, in flight, or waiting to be retried.
  boost::unordered_flat_map<std::string, Status> statuses_;
  std::deque<std::string> hold_lane_;
  std::deque<std::string> status_lane_;
  std::deque<Event> events_;
  std::vector<EventLoop::Task> after_holds_;
  std::list<Timer> retries_;
  int in_flight_ = 0;
  int holds_in_flight_ = 0;
  uint64_t next_serial_;
  bool binding_ = false;
  SteadyClock::time_point binding_since_;
  SteadyClock::time_point quiet_at_;   // A short gap between binds does not end a backlog.
  SteadyClock::time_point resume_at_;  // After a failure of the server as a whole.
  Complaints complaints_;
  Timer pump_;
  Timer wake_;
  WriteChannel channel_;
};

}  // namespace muster
