#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "kube/event_loop.h"
#include "scheduler/executor.h"

namespace muster {

enum class DryRunFormat : uint8_t { kText, kJson };

// Prints decisions on standard output, one a line, and answers as if each had been carried out. It has no client, so
// it cannot write to the cluster.
class DryRun : public Executor {
 public:
  // `evicted` is called for each pod that would now be leaving.
  DryRun(EventLoop& loop, DryRunFormat format, Answers answers, std::function<void(const ObjectRef& pod)> evicted);

  void Execute(std::vector<Decision> decisions) override;
  Backlog backlog() const override { return Backlog::kNone; }

 private:
  void Answer();

  const DryRunFormat format_;
  const Answers answers_;
  const std::function<void(const ObjectRef& pod)> evicted_;
  std::vector<ObjectRef> binds_;
  std::vector<ObjectRef> evictions_;
  std::vector<Suspend> suspensions_;
  Timer answer_;
};

}  // namespace muster
