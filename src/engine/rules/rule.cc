#include "engine/rules/rule.h"

#include <utility>

#include "engine/rules/devices/device_claims.h"
#include "engine/rules/pods/census.h"
#include "engine/rules/pods/host_ports.h"
#include "engine/rules/pods/pod_affinity.h"
#include "engine/rules/pods/topology_spread.h"
#include "engine/rules/volumes/attach_limits.h"
#include "engine/rules/volumes/storage.h"
#include "engine/rules/volumes/volume_binding.h"

namespace muster {
namespace {

class ProblemCheck final : public NodeCheck {
 public:
  explicit ProblemCheck(std::string problem) : problem_(std::move(problem)) {}
  std::string Problem() const override { return problem_; }
  std::string_view Refusal(NodeId /*node*/) const override { return "cannot serve the pod's claims"; }

 private:
  std::string problem_;
};

}  // namespace

std::unique_ptr<NodeCheck> Nowhere(std::string problem) { return std::make_unique<ProblemCheck>(std::move(problem)); }

std::vector<std::unique_ptr<Rule>> MakeRules(const NodeTable& nodes) {
  auto census = std::make_unique<Census>();
  auto storage = std::make_unique<Storage>();
  std::vector<std::unique_ptr<Rule>> rules;
  rules.push_back(MakeHostPortsRule());
  rules.push_back(MakeVolumeBindingRule(nodes, *storage));
  rules.push_back(MakeAttachLimitsRule(nodes, *storage));
  rules.push_back(MakeTopologySpreadRule(nodes, *census));
  rules.push_back(MakePodAffinityRule(nodes, *census));
  rules.push_back(MakeDeviceClaimsRule(nodes));
  // These refuse nothing; they keep the books that several rules read.
  rules.push_back(std::move(census));
  rules.push_back(std::move(storage));
  return rules;
}

}  // namespace muster
