#include "engine/explain/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <span>
#include <utility>

#include "engine/gangs/wait.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

std::string Describe(const MemberLack& lack) {
  using enum MemberLack::Of;
  if (lack.of == kStarter) return "has no member that can start";
  const std::string name = lack.name.empty() ? "" : lack.name + ' ';
  return fmt::format("has {} of the {} {} that it needs", lack.have, lack.need,
                     lack.of == kSubgroups ? "complete " + name + "subgroups" : name + "members");
}

}  // namespace

std::string Plural(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string Listed(std::vector<std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last = std::move(items.back());
  items.pop_back();
  return fmt::format("{} and {}", fmt::join(items, ", "), last);
}

std::string FirstFew(const std::set<std::string>& names) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() <= kMostNamed) return fmt::to_string(fmt::join(shown, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(shown).first(kMostNamed), ", "), shown.size() - kMostNamed);
}

std::string Describe(Obstacle obstacle, std::string_view resource) {
  using enum Obstacle;
  static const std::map<Obstacle, std::string_view> kPhrases = {
      {kOtherPool, "are outside this scheduler's pool"},
      {kUnreadable, "are malformed"},
      {kCordoned, "are cordoned"},
      {kTainted, "are tainted"},
      {kUnselected, "do not match the node selector or affinity"},
      {kLacksFeature, "have a kubelet without a feature that the pod needs"},
      {kLacksTrait, "lack a trait that it needs"},
      {kOtherGpus, "have GPUs of another or an unknown kind"},
      {kNoDirectRoute, "do not serve the direct route"},
      {kOtherRoute, "are on a GPU route that its class does not list"},
      {kListsGpuResource, "are on the direct route with nvidia.com/gpu still listed"},
      {kBadGpu, "have a quarantined or cordoned GPU that the kubelet could hand out"},
      {kHeld, "are held for other work"},
      {kLacksGpus, "lack GPUs"},
      {kOnlyDirectGpus, "serve GPUs only on the direct route"},
      {kOnlyClaimedGpus, "serve GPUs only to resource claims"},
      {kLacksSoundGpus, "lack GPUs that are not quarantined or cordoned"},
      {kLacksGpuMemory, "lack GPUs with enough memory"},
      {kLacksGpuKind, "lack GPUs of that kind"},
      {kNoMatchingDevice, "lack devices that match a claim"},
      {kBindingConditions, "have matching devices with binding conditions, which Muster does not support"},
      {kCompatibilityGroups, "have matching devices with compatibility groups, which Muster does not support"},
      {kCannotSkipNodeOperations, "lack the feature DRAOptionalNodeOperations that a claim's devices need"},
      {kDevicesInUse, "lack free devices for a claim"},
      {kDevicesTainted, "have matching devices that are tainted"},
      {kDevicesUnfit, "have matching GPUs that are quarantined or cordoned"},
      {kPoolIncomplete, "have a device pool that is not fully published"},
      {kNotNvlinked, "lack free GPUs that NVLink connects"},
      {kNoDeviceCombination, "have no set of free devices that meets a claim's constraints"},
      {kTooManyDeviceSets, "have too many sets of devices to try for a claim"},
      {kSelectorFails, "have a device on which a selector fails"},
      {kDevicesOutOfReach, "cannot reach the devices that a claim already has"},
      {kClaimUnusable, "cannot serve the pod's claims"},
      {kHostPortInUse, "have a host port in use"},
      {kVolumeInExclusiveUse, "cannot mount a ReadWriteOncePod claim that another pod uses"},
      {kVolumeOutOfReach, "cannot reach a volume"},
      {kVolumeInOtherZone, "are outside a volume's zone"},
      {kVolumeProvisionedElsewhere, "are not where a volume is being provisioned"},
      {kNoVolume, "have no volume for a claim"},
      {kOutsideStorageTopology, "are outside a storage class's allowed topologies"},
      {kLacksStorage, "lack storage capacity"},
      {kAttachLimit, "cannot attach more volumes"},
      {kLacksSpreadLabel, "lack a label that the pod spreads over"},
      {kSkew, "would skew the pod's topology spread"},
      {kAffinity, "do not match the pod's affinity to other pods"},
      {kAntiAffinity, "do not match the pod's anti-affinity"},
      {kOthersAntiAffinity, "are ruled out by another pod's anti-affinity"},
      {kLentToMovableOnly, "are lent only to movable pods"},
      {kNoTimeWindow, "are in a revocable zone that has no time window"},
      {kOutlastsTimeWindow, "have a time window that closes before its max-runtime is up"},
      {kLentToPreemptibleOnly, "are booked, and lent until then only to preemptible work"},
      {kOutsideTimeWindow, "are outside their time window"},
  };
  if (obstacle == kLacksResourceForMore) return Describe(kLacksResource, resource) + " for more";
  if (obstacle == kLacksResource)
    return resource == kPods ? "have too many pods" : fmt::format("lack {}", resource == kCpu ? "CPU" : resource);
  const auto found = kPhrases.find(obstacle);
  return found == kPhrases.end() ? "" : std::string(found->second);
}

std::string Singular(std::string_view phrase) {
  const std::string_view verb = phrase.substr(0, phrase.find(' '));
  const std::string_view rest = phrase.substr(verb.size());
  if (verb == "are") return fmt::format("is{}", rest);
  if (verb == "have") return fmt::format("has{}", rest);
  if (verb == "cannot" || verb == "would") return std::string(phrase);
  return fmt::format("{}{}{}", verb, verb == "do" || verb.ends_with("ch") ? "es" : "s", rest);
}

std::string FormatQuota(ResourceId resource, int64_t amount, const ResourceNames& names) {
  const int64_t scale = QuotaScale(resource, names);
  if (amount % scale == 0) return FormatAmount(names.name(resource), amount / scale);
  return fmt::to_string(static_cast<double>(amount) / static_cast<double>(scale));
}

std::string DescribeRequired(const TopologyWish& wish) {
  if (!wish.required_level.empty()) return "one " + wish.required_level;
  return fmt::format("one network domain of tier {} or below", wish.required_tier.value_or(0));
}

std::string DescribeAsk(const std::vector<DeviceRequest>& alternatives) {
  std::vector<std::string> texts;
  for (const DeviceRequest& request : alternatives) {
    std::string& text = texts.emplace_back();
    for (const auto& [name, amount] : request.capacity) {
      const bool bytes = name == kMemory && amount % kNanosPerUnit == 0 && amount / kNanosPerUnit <= kMaxAmount;
      text +=
          fmt::format("{} {} {} ",
                      bytes ? FormatAmount(kMemory, static_cast<int64_t>(amount / kNanosPerUnit)) : FormatNanos(amount),
                      name, name == request.capacity.back().first ? "of" : "and");
    }
    text += fmt::format("{} {} device{}", request.all ? "all" : std::to_string(request.count), request.device_class,
                        request.all || request.count != 1 ? "s" : "");
  }
  return fmt::to_string(fmt::join(texts, " or "));
}

std::string QuotaName(ResourceId resource, const ResourceNames& names) {
  const std::string& name = names.name(resource);
  return name.starts_with(kClassResourcePrefix) ? "GPUs of class " + name.substr(kClassResourcePrefix.size()) : name;
}

std::string Describe(const QuotaRefusal& refusal, const ResourceNames& names) {
  const auto amount = [&](int64_t value) { return FormatQuota(refusal.resource, value, names); };
  const std::string wants = fmt::format("wants {} {}", amount(refusal.wanted), QuotaName(refusal.resource, names));
  if (refusal.kind == QuotaRefusal::Kind::kPinned) {
    return fmt::format("{} that cannot be preempted, but queue {} has {} of those in use and a guarantee of {}", wants,
                       refusal.queue->name, amount(refusal.taken), amount(refusal.bound));
  }
  const bool whole_cluster = !refusal.queue->parent;
  if (refusal.kind == QuotaRefusal::Kind::kGuaranteedToOthers) {
    return fmt::format(
        "{} that cannot be preempted, but of the {} that {} has, {} are guaranteed to other queues and {} cannot be "
        "preempted already",
        wants, amount(refusal.bound), whole_cluster ? "the cluster" : "queue " + refusal.queue->name,
        amount(refusal.withheld), amount(refusal.taken));
  }
  if (whole_cluster && refusal.for_good())
    return fmt::format("{}, but the whole cluster has {}", wants, amount(refusal.bound));
  std::string taken = amount(refusal.taken - refusal.promised) + " in use";
  if (refusal.promised > 0) taken += fmt::format(", {} promised to other work", amount(refusal.promised));
  if (refusal.withheld > 0)
    taken += fmt::format(", {} reserved for other queues", amount(refusal.withheld - refusal.out_of_service));
  if (refusal.out_of_service > 0) taken += fmt::format(", {} on nodes out of service", amount(refusal.out_of_service));
  if (refusal.kind == QuotaRefusal::Kind::kUserLimit) {
    return fmt::format("{}, but its user has {}, and queue {} allows each user {}", wants, taken, refusal.queue->name,
                       amount(refusal.bound));
  }
  if (whole_cluster) return fmt::format("{}, but the cluster has {}, with {}", wants, amount(refusal.bound), taken);
  return fmt::format("{}, but queue {} has {} and a limit of {}", wants, refusal.queue->name, taken,
                     amount(refusal.bound));
}

std::string DescribeBlocker(const Reason& reason) {
  const ObjectRef& culprit = reason.culprit;
  const size_t slash = culprit.kind.rfind('/');
  const std::string object = fmt::format("{} {}", culprit.kind.substr(slash + 1), culprit.name);
  const auto in_queue = [&](std::string_view why) {
    return fmt::format("is in queue {}, which {}", culprit.name, why);
  };
  switch (reason.code) {
    case ReasonCode::kGroupNotFound:
      return fmt::format("waits for its {} ({}), which does not exist or which Muster may not list", object,
                         culprit.kind.substr(0, slash));
    case ReasonCode::kGroupInvalid:
      return fmt::format("waits for {} to be corrected: {}", object, reason.problem);
    case ReasonCode::kQueueNotFound:
      return in_queue("does not exist");
    case ReasonCode::kQueueInvalid:
      return in_queue("is not valid: " + reason.problem);
    case ReasonCode::kQueueForbidden:
      return in_queue("does not take work from namespace " + culprit.ns);
    case ReasonCode::kQueueClosed:
      return in_queue(reason.problem.empty() ? "is closed" : "is below closed queue " + reason.problem);
    case ReasonCode::kJobRequeued:
      return fmt::format("waits for {} to be requeued, which replaces its pods", object);
    case ReasonCode::kTimeLimitExceeded:
      return fmt::format("is not started again: it ran for the {} that queue {} allows", reason.problem, culprit.name);
    case ReasonCode::kHeld:
      return "is held, and does not start until it is released";
    case ReasonCode::kMembershipSettling:
      return "states no minimum, so it waits until no member has come for " + FormatDuration(kQuietMembership);
    case ReasonCode::kNotEnoughMembers:
      if (!culprit.empty())
        return fmt::format("{}; {} cannot be scheduled: {}", Describe(reason.lack), culprit.name, reason.problem);
      if (reason.gated == 0) return Describe(reason.lack);
      return fmt::format("{}; {} more {} scheduling gates", Describe(reason.lack), reason.gated,
                         reason.gated == 1 ? "has" : "have");
    default:
      return {};
  }
}

}  // namespace muster
