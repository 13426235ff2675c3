#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/object_ref.h"
#include "model/time.h"

namespace muster {

inline constexpr std::string_view kUsageRecordKind = "muster.dev/UsageRecord";

// Stands for the names that a full record has no room for. No namespace or queue can be called this.
inline constexpr std::string_view kOtherNames = "(other)";

// In UTC.
using Day = std::chrono::sys_days;
inline Day DayOf(Time time) { return std::chrono::floor<std::chrono::days>(time); }
// `2026-03-01`.
inline std::string FormatDay(Day day) { return FormatTime(day).substr(0, 10); }

// Whom GPU time is charged to, and for what.
struct UsageKey {
  std::string queue;
  std::string user;
  std::string ns;
  std::string model;

  bool operator==(const UsageKey&) const = default;
  auto operator<=>(const UsageKey&) const = default;
};

// What one scheduler's pods used on one day. Each version is complete up to `through`, so a new leader goes on from
// whichever was stored last.
struct UsageRecord {
  struct Row {
    UsageKey key;
    Duration gpu_time{};
    bool operator==(const Row&) const = default;
  };
  // A queue's share of the cluster, or a user's within it, as fair share had it at `through`.
  struct Share {
    std::string queue;
    std::string user;
    double current = 0;
    double past = 0;
  };

  ObjectRef ref;
  std::string scheduler;  // Its first name, with a hash of its pool if it has one.
  std::vector<std::string> scheduler_names;
  Day day;
  Time since;  // When this scheduler began to keep accounts.
  Time through;
  std::vector<Row> rows;
  std::vector<Share> shares;
};

// A job that has ended, for the log.
struct JobRecord {
  enum class State : uint8_t { kSucceeded, kFailed, kStopped, kEnded, kDeleted };
  struct PodSize {
    int64_t gpu_milli = 0;
    int64_t cpu = 0;  // Millicores.
    int64_t memory = 0;
  };

  ObjectRef ref;
  std::string user;
  std::string queue;
  int32_t priority = 0;
  State state = State::kDeleted;
  Time submitted = kNever;
  Time started = kNever;  // Of its last run. kNever if it had none.
  Time ended;
  int requeues = 0;
  std::optional<Duration> max_runtime;
  // The most that it had at once, or what it asked for if it never started.
  int pods = 0;
  int64_t gpu_milli = 0;
  PodSize largest_pod;
  std::string gpu_model;
};

// The message of a JobRecord's line in the log.
inline constexpr std::string_view kJobEndedMessage = "job ended";

// What one leader has counted since it began to lead.
struct UsageTotals {
  // In seconds.
  static constexpr std::array<int, 9> kWaitBounds = {1, 10, 60, 300, 1800, 7200, 28800, 86400, 604800};
  struct Waits {
    std::array<uint64_t, kWaitBounds.size() + 1> counts{};  // Of those above the bound before, and up to this one.
    double seconds = 0;
  };

  std::map<std::pair<std::string, std::string>, double> gpu_seconds;  // By queue and model.
  std::map<std::string, Waits> waits;                                 // By queue.
  std::map<std::string, double> gpus;                                 // In the pool now, by model.
};

}  // namespace muster
