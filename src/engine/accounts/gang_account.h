#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>

#include "engine/accounts/usage_book.h"
#include "model/usage.h"

namespace muster {

// What the accounts remember of a gang of ours, since by the time that it is synced a deleted pod has gone.
struct GangAccount {
  struct Charge {
    UsageLine* line = nullptr;
    int pods = 0;
    int64_t milli = 0;
  };
  using Charges = boost::container::small_vector<Charge, 1>;

  Charges charges;  // What it adds to each line.
  int running = 0;

  std::shared_ptr<JobRecord> job;  // Of its present run; null between runs.
  bool requeued = false;           // The run is ending only so that the job can start again.
  bool stopped = false;            // Muster has evicted a pod, and none has started since.
};

}  // namespace muster
