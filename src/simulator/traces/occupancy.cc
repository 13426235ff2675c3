#include "simulator/traces/occupancy.h"

#include <algorithm>

#include "simulator/traces/trace.h"

namespace muster {

void OccupancyLog::Set(Duration now, const Gpus& gpus) {
  if (gpus == last_) return;
  Gpus& change = changes_[now].gpus;
  for (const auto amount : {&Gpus::allocated, &Gpus::free_on_used_nodes, &Gpus::up})
    change.*amount += gpus.*amount - last_.*amount;
  last_ = gpus;
}

void OccupancyLog::AddWait(Duration from, Duration to, int64_t gpu_milli) {
  if (from == to) return;
  changes_[from].waiting += gpu_milli;
  changes_[to].waiting -= gpu_milli;
}

std::vector<Occupancy> OccupancyLog::Steps() const {
  std::vector<Occupancy> steps;
  steps.reserve(changes_.size());
  Occupancy step;
  int64_t up = 0;
  for (const auto& [at, change] : changes_) {
    up += change.gpus.up;
    step.from = at;
    step.allocated += change.gpus.allocated;
    step.free_on_used_nodes += change.gpus.free_on_used_nodes;
    step.waiting += change.waiting;
    step.idle = std::clamp<int64_t>(up - step.allocated, 0, step.waiting);
    steps.push_back(step);
  }
  return steps;
}

std::vector<double> MeanGpus(const std::vector<Occupancy>& steps, int64_t Occupancy::* amount, Duration part,
                             Duration end) {
  std::vector<double> means((end + part - Duration{1}) / part);
  for (size_t i = 0; i < steps.size(); ++i) {
    const double gpus = static_cast<double>(steps[i].*amount) / kWholeGpu;
    const Duration until = i + 1 < steps.size() ? std::min(steps[i + 1].from, end) : end;
    for (Duration from = steps[i].from; from < until;) {
      const int64_t index = from / part;
      const Duration part_ends = std::min(part * (index + 1), end);
      const Duration to = std::min(until, part_ends);
      means[index] += gpus * InHours(to - from) / InHours(part_ends - part * index);
      from = to;
    }
  }
  return means;
}

}  // namespace muster
