#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "engine/base/reason.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/holds.h"
#include "model/claims.h"
#include "model/wishes.h"

namespace muster {

// Data into words. Nothing else in the engine words a Reason, and nothing reads these words back.

std::string Plural(int64_t count, std::string_view noun);
// `a, b and c`
std::string Listed(std::vector<std::string> items);
// `a, b, c, d, e and 3 more`
std::string FirstFew(const std::set<std::string>& names);

// A plural phrase that completes `Of 12 nodes, 7 ...`. Empty for nodes that are not worth a mention. `resource` is
// what is lacking, for the obstacles that are about one.
std::string Describe(Obstacle obstacle, std::string_view resource = {});
// The same for one node.
std::string Singular(std::string_view phrase);

// In the user's units: `4`, `0.25`, `16Gi`.
std::string FormatQuota(ResourceId resource, int64_t amount, const ResourceNames& names);
// `one topology.kubernetes.io/zone`
std::string DescribeRequired(const TopologyWish& wish);
// One request of a claim: `2 gpu.example.com devices`, with `or` between its alternatives.
std::string DescribeAsk(const std::vector<DeviceRequest>& alternatives);

// Each is the rest of a sentence that begins `gang train` or `pod`.
std::string QuotaName(ResourceId resource, const ResourceNames& names);
std::string Describe(const QuotaRefusal& refusal, const ResourceNames& names);
// For a reason that keeps a gang from being tried at all.
std::string DescribeBlocker(const Reason& reason);

// In the order of Hold::Label. A move's has no name of its own.
inline constexpr auto kHoldLabelNames = std::to_array<std::string_view>(
    {"late-members", "repair", "preemption", "starvation", "reservation", "replacement", "scale-up"});
inline std::string LabelOf(const Hold& hold) {
  return std::string(Index(hold.label) < kHoldLabelNames.size() ? kHoldLabelNames[Index(hold.label)] : "other");
}
// `gang ml/train`, `pod ml/notebook` or `reservation ml/demo`.
inline std::string TitleOf(const Member& member) {
  return member.gang ? member.gang->Title() : "pod " + member.pod.ref.Path();
}

}  // namespace muster
