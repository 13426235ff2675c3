#pragma once

// What the engine knows, as plain values for people, pages and metrics. They refer to nothing inside the engine.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "model/object_ref.h"
#include "model/reason_code.h"
#include "model/time.h"

namespace muster {

// Who has a GPU, or has it kept for them.
struct HolderView {
  std::string ns;
  std::string pod;   // Empty for a hold.
  std::string job;   // `gang ml/train`, `pod ml/notebook`, `reservation ml/demo`.
  std::string hold;  // Its kind; empty for a pod.
  int milli = kWholeGpu;
  bool assumed = false;  // The kubelet picks the device, so only the count on this node is certain.
};

struct GpuView {
  std::string uuid;    // Empty if neither an agent nor a driver has published it.
  std::string device;  // Its name in a ResourceSlice.
  std::string model;
  int64_t memory = 0;
  std::optional<GpuHealth> health;  // Unset where no agent watches it.
  std::string reason;
  bool cordoned = false;
  std::vector<HolderView> holders;
  std::string resource{kGpu};  // Of its accelerator.
  bool mig = false;
};

struct NodeView {
  std::string name;
  std::string domain;  // Its rack, or failing that its narrowest topology level.
  GpuRoute route = GpuRoute::kDevicePlugin;
  bool cordoned = false;
  std::vector<GpuView> gpus;
  std::string out_of_service;  // Why it takes no work: `cordoned`, `NotReady`.
};

// In cores, bytes or devices; with the queues below it.
struct QueueAmounts {
  double used = 0;
  double promised = 0;
  double waiting = 0;
  std::optional<double> guarantee;
  std::optional<double> limit;
};

struct QueueView {
  std::string name;
  std::string parent;
  int depth = 0;
  int weight = 1;
  int running_gangs = 0;
  int waiting_gangs = 0;
  std::map<std::string, QueueAmounts> resources;
  std::string problem;  // Why its latest spec is not in force.
  bool closed = false;  // It takes no new work, as it or a queue above it is closed.
};

struct GangView {
  // kEnded: its job has, but pods are left. kLost: it has pods on a node that does not answer.
  enum class State : uint8_t { kWaiting, kPartial, kRunning, kTerminating, kFinished, kEnded, kLost };

  std::string title;  // As HolderView::job.
  State state = State::kWaiting;
  std::string queue;
  int32_t priority = 0;
  int min_members = 1;
  int bound = 0;
  int waiting = 0;
  double waiting_gpus = 0;
  Time created;
  std::string reason;                   // Why some of its pods wait.
  ReasonCode code = ReasonCode::kNone;  // The same, for programs.
  std::string hold;                     // The kind of its hold.
  int place = 0;                        // In its queue's line, from 1. 0 while it is not ready to be placed.
};

// The bounds follow from the shortest and the longest run times that are expected. `latest` may be kNever.
struct StartRange {
  Time likely;
  Time earliest;
  Time latest;
};

// A row of `muster jobs`.
struct JobView {
  GangView gang;
  ObjectRef object;  // Its PodGroup or workload, or the lone pod.
  std::string user;
  double gpus = 0;   // Those that it has, and those that it waits for.
  std::string code;  // As GangView::code, or the cause for a job that the engine has no pod of.
  int line_length = 0;
  std::optional<StartRange> start;
  std::vector<std::string> remedies;
};

struct GangDetails {
  struct Member {
    std::string pod;   // `namespace/name`.
    std::string node;  // Empty while it has none.
    std::vector<std::string> gpus;
    std::string
        state;  // `waiting`, `running`, `lost`, `terminating`, `succeeded` or `failed`. Left to whoever has the pod.
  };

  // A subgroup or a role. Each comes after its parent, and counts the pods of its children too.
  struct Part {
    std::string name;
    int depth = 0;
    int min_pods = 0;
    int min_children = 0;
    int bound = 0;
    int waiting = 0;
    int to_come = 0;          // Its operator creates them later.
    std::string topology;     // In words.
    bool lacks_room = false;  // Once the parts before it have theirs.
  };

  GangView gang;
  std::vector<Member> members;
  std::vector<Part> tree;             // Without its root. Empty for a gang of like members.
  std::vector<std::string> warnings;  // Sentences.
  int line_length = 0;
  std::vector<std::string> ahead;     // The first few titles.
  std::vector<std::string> remedies;  // Sentences: what would let it start.
  std::vector<std::string> grounds;   // Sentences: what speaks for the place that it has.
  std::optional<Time> declared_end;
};

struct ClusterTotals {
  int waiting_gangs = 0;
  int waiting_pods = 0;
  int partial_gangs = 0;
  std::optional<Time> oldest_waiting;
  std::map<std::string, int> holds;  // By kind, with every kind.
  double gpus_held = 0;
  int suspect_gpus = 0;
  int quarantined_gpus = 0;
  int silent_agents = 0;
  Time next_silence = kNever;  // When one more agent will count as silent, unless it is heard from.
  int pending_reservations = 0;
  int pods_that_missed_webhook = 0;
};

}  // namespace muster
