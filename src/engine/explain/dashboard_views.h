#pragma once

// Views that only the dashboard needs. Like those of views.h, they refer to nothing inside the engine.

#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/interval.h"
#include "engine/explain/views.h"
#include "model/object_ref.h"
#include "model/time.h"

namespace muster {

// One physical GPU, however it is divided.
struct MapGpu {
  // Whether new work could get it, if it had no holder.
  enum class Service : uint8_t { kInService, kUnavailable, kCordoned, kQuarantined };

  GpuView view;  // The shares of its holders are of the whole GPU.
  Service service = Service::kInService;
  std::string why_unavailable;
  int parts = 0;              // The MIG slices or time slices that it is offered as.
  bool user_unknown = false;  // It is out of use, and a pod of its node may still have it.
};

struct MapNode {
  std::string name;
  std::string domain;
  std::string out_of_service;  // As in NodeView.
  std::vector<MapGpu> gpus;
};

// What one job, hold or reservation takes of one rack, and when.
struct TimelineRow {
  enum class Kind : uint8_t { kMaintenance, kReservation, kHold, kJob };

  std::string domain;
  Kind kind = Kind::kJob;
  std::string title;
  std::string queue;
  std::string note;  // A hold's kind, a reservation's phase, or what a job's end is known from.
  std::string problem;
  double gpus = 0;
  std::vector<std::string> nodes;
  std::vector<Interval> times;  // Several for a reservation that repeats. An unknown end is kNever.
};

// What a job is known by.
struct JobIdentity {
  std::string title;
  ObjectRef handle;      // For Inspector::Describe.
  std::string workload;  // The path of its topmost owner, if it has one.
  std::string queue;
  std::string user;
  std::string other_scheduler;  // Set if it is not Muster's to place.
};

// The same, and what a JobView leaves out.
struct JobFacts {
  JobIdentity identity;
  std::vector<std::string> pods;  // Paths.
  Time started = kNever;          // Its present run.
  Time expected_end = kNever;
  int requeues = 0;
  bool has_claims = false;  // Its GPUs may not be countable until the claims have devices.
};

// A pod of a job.
struct PodPlace {
  std::string pod;    // Its path.
  std::string state;  // As GangDetails::Member::state.
  std::string node;
  std::string domain;
  double gpus = 0;
  std::vector<std::string> devices;  // UUIDs, where they are known.
};

}  // namespace muster
