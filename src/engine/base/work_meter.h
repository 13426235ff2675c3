#pragma once

#include <cstdint>
#include <utility>

namespace muster {

// Counts the engine's work in steps of about 50 ns. The engine reads no clock, and must decide the same way on every
// machine, so this is how a search knows when to stop.
class WorkMeter {
 public:
  // While one lives, work is limited to so many further steps, whatever the limit around it.
  class Limit {
   public:
    Limit(WorkMeter& meter, int64_t steps) : meter_(meter), outer_(std::exchange(meter.limit_, meter.spent_ + steps)) {}
    Limit(const Limit&) = delete;
    Limit& operator=(const Limit&) = delete;
    ~Limit() { meter_.limit_ = outer_; }

   private:
    WorkMeter& meter_;
    int64_t outer_;
  };

  void Spend(int64_t steps) { spent_ += steps; }
  // For a pass over a dense array.
  void SpendScan(size_t items) { spent_ += static_cast<int64_t>(items / 16) + 1; }
  // For work that is done again after a pause, which must not use up the time that was meant for going on.
  void Excuse(int64_t steps) { limit_ += steps; }
  // A search that fails while this is true has proved nothing.
  bool exhausted() const { return spent_ >= limit_; }
  int64_t spent() const { return spent_; }

 private:
  int64_t spent_ = 0;
  int64_t limit_ = INT64_MAX / 2;
};

}  // namespace muster
