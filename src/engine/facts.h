#pragma once

#include <utility>

#include "engine/gangs/cluster.h"
#include "engine/gangs/events.h"
#include "engine/policies/plan.h"
#include "model/gpu.h"
#include "model/group.h"
#include "model/hyper_node.h"
#include "model/node.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/queue.h"
#include "model/settings.h"

namespace muster {

// Takes objects from the API server to the parts of the cluster that keep them.
class Facts {
 public:
  Facts(Cluster& cluster, const PlanSink& apply) : cluster_(cluster), apply_(apply) {}

  // `present` is false for an object that is gone.
  void Take(Object&& object, bool present);
  void Configure(Settings settings);
  // Brings devices and pods' shapes in step with what has been taken.
  void CatchUp();

  // After one of the rare changes that can bear on every gang.
  bool upheaval() const { return upheaval_; }
  bool TakeUpheaval() { return std::exchange(upheaval_, false); }

 private:
  void Absorb(Pod&& pod, bool present);
  void Absorb(Node&& node, bool present);
  void Absorb(GpuNode&& inventory, bool present);
  void Absorb(ResourceClass&& gpu_class, bool present);
  void Absorb(HyperNode&& part, bool present);
  void Absorb(Group&& group, bool present);
  void Absorb(Queue&& queue, bool present);
  void Absorb(Reservation&& reservation, bool present);
  void Absorb(DisruptionBudget&& budget, bool present);
  void Absorb(PriorityClass&& priority_class, bool present);
  void Absorb(Namespace&& ns, bool present);
  void Absorb(History&& history, bool present);
  void Absorb(NodeRequestRecord&& record, bool present);
  void Absorb(NodeRequestAnswer&& answer, bool present);
  // The other kinds concern only devices and constraints.
  template <typename T>
  void Absorb(T&& /*object*/, bool /*present*/) {}

  void OfferToDevices(const Object& object, bool present);
  void Raise(Event event);
  void Upheave();

  Cluster& cluster_;
  const PlanSink& apply_;
  bool upheaval_ = true;
  bool templates_changed_ = false;
};

}  // namespace muster
