#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/time.h"

namespace muster {

// What a cluster's GPUs are doing from one moment until the next, in thousandths of a GPU.
struct Occupancy {
  Duration from{};
  int64_t allocated = 0;
  int64_t free_on_used_nodes = 0;
  int64_t waiting = 0;  // Asked for by jobs that wait.
  int64_t idle = 0;     // Free on nodes that are up, but no more than `waiting`.
};

// Collects the occupancy of a replay.
class OccupancyLog {
 public:
  struct Gpus {
    int64_t allocated = 0;
    int64_t free_on_used_nodes = 0;
    int64_t up = 0;

    bool operator==(const Gpus&) const = default;
  };

  // Requires: `now` does not go back.
  void Set(Duration now, const Gpus& gpus);
  // Told when the wait is over. So a job that can never start does not make every free GPU look wasted.
  void AddWait(Duration from, Duration to, int64_t gpu_milli);

  // In time order.
  std::vector<Occupancy> Steps() const;

 private:
  struct Change {
    Gpus gpus;
    int64_t waiting = 0;
  };

  Gpus last_;
  std::map<Duration, Change> changes_;
};

// The mean of one amount, in GPUs, over each `part` of the time from 0 to `end`. Requires: `part` is above 0.
std::vector<double> MeanGpus(const std::vector<Occupancy>& steps, int64_t Occupancy::* amount, Duration part,
                             Duration end);

}  // namespace muster
