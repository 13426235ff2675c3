#include "engine/constraints/pods/host_ports.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>
#include <vector>

#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/ledger/allocation.h"

namespace muster {
namespace {

using PortsByNode = boost::unordered_flat_map<NodeId, std::vector<const HostPort*>>;

bool Clash(const HostPort& a, const HostPort& b) {
  constexpr std::string_view kEveryAddress = "0.0.0.0";
  return a.port == b.port && a.protocol == b.protocol &&
         (a.ip == b.ip || a.ip == kEveryAddress || b.ip == kEveryAddress);
}

class HostPortsCheck final : public NodeCheck {
 public:
  HostPortsCheck(const PortsByNode& used, const std::vector<HostPort>& wanted) : used_(used), wanted_(wanted) {}

  Obstacle Refusal(NodeId node) const override {
    const auto used = used_.find(node);
    if (used == used_.end()) return {};
    for (const HostPort& wanted : wanted_) {
      const auto clashes = [&](const HostPort* port) { return Clash(*port, wanted); };
      if (std::ranges::any_of(used->second, clashes)) return Obstacle::kHostPortInUse;
    }
    return {};
  }

 private:
  const PortsByNode& used_;
  const std::vector<HostPort>& wanted_;
};

class HostPortsConstraint final : public Constraint {
 public:
  void Add(const Allocation& allocation) override {
    if (!HasPorts(*allocation.pod)) return;
    for (const HostPort& port : allocation.pod->relations->host_ports) used_[allocation.node].push_back(&port);
  }

  void Remove(const Allocation& allocation) override {
    if (!HasPorts(*allocation.pod)) return;
    std::vector<const HostPort*>& used = used_[allocation.node];
    for (const HostPort& port : allocation.pod->relations->host_ports) used.erase(std::ranges::find(used, &port));
    if (used.empty()) used_.erase(allocation.node);
  }

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    return HasPorts(pod) ? std::make_unique<HostPortsCheck>(used_, pod.relations->host_ports) : nullptr;
  }

 private:
  static bool HasPorts(const Pod& pod) { return pod.relations && !pod.relations->host_ports.empty(); }

  PortsByNode used_;
};

}  // namespace

std::unique_ptr<Constraint> MakeHostPortsConstraint() { return std::make_unique<HostPortsConstraint>(); }

}  // namespace muster
