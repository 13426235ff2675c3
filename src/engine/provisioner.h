#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/policies/plan.h"
#include "engine/policies/scale_down.h"
#include "engine/policies/scale_up/headroom.h"
#include "engine/policies/scale_up/request_book.h"
#include "engine/queue/scheduling_queue.h"
#include "model/time.h"

namespace muster {

// Decides whom new nodes are for. It goes down the line dealing out what the queues' limits have left, and has the
// autoscaler asked for those gangs that it could not judge from their pods.
//
// Unlike the rest of the engine it looks at everything each time, as nodes take minutes to come. After each look it
// rests for about a hundred times as long as that took.
class Provisioner {
 public:
  // `changed` is told of each gang whose pods may now have something else to say.
  Provisioner(Cluster& cluster, const SchedulingQueue& queue, const PlanSink& apply, std::function<void(Gang&)> changed)
      : cluster_(cluster), queue_(queue), apply_(apply), changed_(std::move(changed)) {}

  // For a new leader: takes up the requests that are recorded, so that the nodes which have come are held again.
  void Resume();
  // Before any gang's turn.
  void HoldNewNodes();
  // After the turns. Requires: no gang awaits a Sync.
  void Run();
  void Forget(Gang& gang);
  Time NextWake() const { return wake_at_; }
  // The least rest between looks.
  void set_interval(Duration interval) { interval_ = interval; }

 private:
  struct Cursor;
  struct Covered {
    Gang* gang = nullptr;
    Time since;
    std::vector<uint64_t> members;  // Serials.
  };
  // What the whole nodes that have been asked for have left, for other pods that may go to the same ones.
  struct Surplus {
    std::optional<NodeSelector> nodes;
    int64_t gpu_milli = 0;
  };

  bool HasNothingToDo() const;
  bool MayAsk() const { return cluster_.settings.autoscaler != Autoscaler::kNone && cluster_.resumed; }
  void Look();
  void WalkLine(Headroom& headroom);
  Time CoveredSince(const Gang& gang) const;
  bool IsInDoubt(Gang& gang);
  bool FitsSurplus(const NodeNeeds& needs, size_t pods);
  bool AskForGang(Gang& gang, Cursor& cursor);
  bool IsMisjudged(const Gang& gang);
  void AskForPodGroups();
  void AskForReservations(Headroom& headroom);
  void Cover(std::map<uint64_t, Covered> covered);
  void WakeAt(Time time) { wake_at_ = std::min(wake_at_, time); }

  Cluster& cluster_;
  const SchedulingQueue& queue_;
  const PlanSink& apply_;
  const std::function<void(Gang&)> changed_;
  RequestBook requests_{cluster_, apply_, changed_};
  AutoscalerMarks marks_{cluster_};
  std::map<uint64_t, Covered> covered_;  // The gangs that are within their queues' limits, by serial.
  int64_t steps_ = 0;                    // Of this look.
  int lone_pods_tried_ = 0;
  std::vector<Surplus> surpluses_;
  std::vector<const Booking*> asking_bookings_;
  uint64_t seen_news_ = 0;
  Duration interval_{0};
  Time rest_until_;
  Time wake_at_ = kNever;
};

}  // namespace muster
