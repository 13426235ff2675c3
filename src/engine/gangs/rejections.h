#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/shape.h"
#include "model/pod.h"

namespace muster {

// The pods that kubelets have lately refused to run. The cause, such as a NUMA policy, is one that Muster cannot see,
// so the next such pod would fare no better there.
class Rejections {
 public:
  // `just_now`: this leader saw it alive. Otherwise it is taken to have been rejected when it was bound.
  void Note(const Pod& pod, bool just_now) {
    const Time at = just_now ? kNever : pod.scheduled.value_or(pod.created);
    rejections_.push_back({pod.node_name, pod.demands, at});
  }

  // Dates the latest, and forgets the old.
  void Tick(Time now) {
    constexpr Duration kRemembered = std::chrono::minutes(10);
    for (Rejection& rejection : rejections_) rejection.at = std::min(rejection.at, now);
    std::erase_if(rejections_, [&](const Rejection& rejection) { return rejection.at + kRemembered < now; });
  }

  bool empty() const { return rejections_.empty(); }

  // Adds the nodes that rejected a pod which asked for the same.
  void AddNodesAgainst(const Shape& shape, std::set<std::string_view>& nodes) const {
    for (const Rejection& rejection : rejections_) {
      if (rejection.demands->requests == shape.demands->requests) nodes.insert(rejection.node);
    }
  }

 private:
  struct Rejection {
    std::string node;
    std::shared_ptr<const Demands> demands;
    Time at;
  };

  std::vector<Rejection> rejections_;
};

}  // namespace muster
