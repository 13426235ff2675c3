#include <re2/re2.h>

#include <string>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/selectors.h"

namespace muster {
namespace {

void ReadHyperNodeMember(const Json& member, HyperNode& hyper_node) {
  const bool is_node = ReadChoice(Required(member, "type"), true, {{"Node", true}, {"HyperNode", false}});
  HyperNode::Names& names = is_node ? hyper_node.nodes : hyper_node.hyper_nodes;
  const Json selector = Required(member, "selector");
  if (const Json exact = selector["exactMatch"]) {
    names.exact.emplace_back(Required(exact, "name").String());
  } else if (const Json regex = selector["regexMatch"]) {
    const RE2 pattern(names.patterns.emplace_back(Required(regex, "pattern").String()), RE2::Quiet);
    if (!pattern.ok()) regex["pattern"].Fail("not a regular expression: " + pattern.error());
  } else if (is_node && selector["labelMatch"]) {
    hyper_node.node_labels.push_back(*ReadLabelSelector(selector["labelMatch"]));
  } else {
    selector.Fail("expected exactMatch, regexMatch or, for nodes, labelMatch");
  }
}

HyperNode ReadHyperNode(const Json& object) {
  const Json spec = Required(object, "spec");
  HyperNode hyper_node{.ref = ReadClusterRef("topology.volcano.sh/HyperNode", object),
                       .tier = *ReadCount(Required(spec, "tier")),
                       .tier_name = std::string(spec["tierName"].String())};
  for (const Json& member : spec["members"].Items()) ReadHyperNodeMember(member, hyper_node);
  return hyper_node;
}

}  // namespace

Api HyperNodesApi() {
  return {.kinds = {Readable<ReadHyperNode>({.group = "topology.volcano.sh",
                                             .versions = {"v1alpha1"},
                                             .name = "HyperNode",
                                             .plural = "hypernodes",
                                             .namespaced = false})}};
}

}  // namespace muster
