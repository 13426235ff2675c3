#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "model/decision.h"

namespace muster {

// How an executor answers the engine: once for each Bind, Evict and Suspend, and never from inside Execute.
struct Answers {
  std::function<void(const ObjectRef& pod, BindOutcome outcome, std::string_view detail)> bind_ended;
  std::function<void(const ObjectRef& pod, EvictionOutcome outcome)> eviction_ended;
  std::function<void(const ObjectRef& job, SuspensionOutcome outcome)> suspension_ended;
  // Not an answer but news: see Engine::DeviceConflict.
  std::function<void(const ObjectRef& pod, const DeviceId& device, const ObjectRef& rival)> device_conflict;
  // News too: the API server would not take a request for nodes.
  std::function<void(NodeRequestAnswer refusal)> node_request_refused;
};

// Where the engine's decisions go.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual void Execute(std::vector<Decision> decisions) = 0;

  enum class Backlog : uint8_t { kNone, kReports, kBindsOrEvictions };
  // The most pressing work that a short wait might finish.
  virtual Backlog backlog() const = 0;
};

}  // namespace muster
