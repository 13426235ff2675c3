#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "model/decision.h"
#include "scheduler/write_channel.h"

namespace muster {

// For the answer to an eviction.
bool RefusedByBudget(const ApiResponse& response);

struct PodWriterHandlers {
  std::function<void(const Bind& bind, BindOutcome outcome, const std::string& detail, double seconds)> bind_ended;
  // `evicted`: by this request, rather than gone already.
  std::function<void(const Evict& evict, EvictionOutcome outcome, bool evicted)> eviction_ended;
  std::function<void(const Bind& bind, const std::string& why)> bind_waits;
};

// Binds and evicts. Each gets exactly one answer, later, from the loop. An unknown outcome is held back for a while,
// which paces the engine's next attempt.
class PodWriter {
 public:
  PodWriter(const WriteAccess& access, PodWriterHandlers handlers,
            std::chrono::seconds preparation_timeout = std::chrono::minutes(10));

  // The bind's preparations one after another, then its Binding.
  void Start(Bind bind);
  void Start(Evict evict);

  // Bindings that have been sent or are about to be; not binds that still wait for their volumes.
  int bindings_in_flight() const { return bindings_in_flight_; }
  bool idle() const { return bindings_in_flight_ == 0 && evictions_.empty(); }

 private:
  struct BindJob {
    Bind bind;
    std::vector<Amendment> preparations;
    size_t prepared = 0;
    int pauses = 0;
    std::string waiting_for;
    SteadyClock::time_point started;
    Timer timer;
    BindJob(Bind bind, EventLoop& loop) : bind(std::move(bind)), started(SteadyClock::now()), timer(loop) {}
  };
  struct EvictionJob {
    Evict evict;
    Timer timer;
    EvictionJob(Evict evict, EventLoop& loop) : evict(std::move(evict)), timer(loop) {}
  };
  using BindRef = std::list<BindJob>::iterator;
  using EvictionRef = std::list<EvictionJob>::iterator;

  void Advance(BindRef job);
  void StepEnded(BindRef job, const Amended& result);
  void Pause(BindRef job, const std::string& why);
  void BindingAnswered(BindRef job, const ApiResponse& response);
  void Refuse(BindRef job, const std::string& why);
  void Finish(BindRef job, BindOutcome outcome, const std::string& detail = {});
  void EvictionAnswered(EvictionRef job, const ApiResponse& response);
  void Finish(EvictionRef job, EvictionOutcome outcome, bool evicted = false);
  SteadyClock::duration DelayAfterUnknown();

  EventLoop& loop_;
  const PodWriterHandlers handlers_;
  const std::chrono::seconds preparation_timeout_;
  std::list<BindJob> binds_;
  std::list<EvictionJob> evictions_;
  int bindings_in_flight_ = 0;
  int unknowns_in_a_row_ = 0;
  WriteChannel channel_;
};

}  // namespace muster
