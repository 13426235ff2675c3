#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/time.h"
#include "model/usage.h"

namespace muster {

// The GPUs that are in use under one key. Its pods share one running total, so a pod costs no lookup of its day.
struct UsageLine {
  const UsageKey* key = nullptr;
  int pods = 0;
  int64_t milli = 0;
  Time booked_until;
  double* seconds = nullptr;  // The counter for metrics.
  // The row that was last charged, and the times that go to it.
  int64_t* row = nullptr;
  Time row_from;
  Time row_until;
};

// GPU time by day and key. Each day starts from its stored record and takes no charge from before that record's
// `through`, so nothing counts twice however the last leader ended.
class UsageBook {
 public:
  void Restore(const UsageRecord& record);
  // No time before this is charged.
  void StartFrom(Time time);
  // Forgets the days that had ended by `time`, and takes no more charges for them.
  void ForgetUntil(Time time);

  // Valid while it has pods, and otherwise until the next Close.
  UsageLine& LineOf(UsageKey key);
  // From `now` on, the line has so many more pods and thousandths of a GPU.
  void Change(UsageLine& line, int pods, int64_t milli, Time now);
  // For time that the line's running total has missed. A negative `milli` takes back what it has overcharged.
  void Charge(UsageLine& line, int64_t milli, Time from, Time until);
  // Charges every line up to `now`. O(lines).
  void CatchUp(Time now);
  bool in_use() const { return milli_ > 0; }

  // Today and each day that has changed since the last call, oldest first, with their day, rows and `through`.
  // Rows beyond a fixed size are folded into kOtherNames, the smallest first.
  std::vector<UsageRecord> Close(Time now);

 private:
  struct Page {
    std::map<UsageKey, int64_t> rows;  // Milliseconds times thousandths of a GPU.
    Time restored_through;
    bool changed = false;
  };

  void ForgetRows();

  std::map<Day, Page> pages_;
  std::map<UsageKey, UsageLine> lines_;
  Time start_;
  int64_t milli_ = 0;
};

// An upper bound on the bytes that a name takes in a stored object.
size_t StoredSizeOf(std::string_view name);

}  // namespace muster
