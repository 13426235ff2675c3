#pragma once

#include <memory>

#include "engine/constraints/constraint.h"
#include "engine/gangs/cluster.h"

namespace muster {

// A reservation with `preempt` lends its nodes until shortly before it starts, but only to work that can be evicted.
class Lending final : public Constraint {
 public:
  explicit Lending(Cluster& cluster) : cluster_(cluster) { cluster.constraints.Consult(*this); }

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override;

 private:
  Cluster& cluster_;
};

}  // namespace muster
