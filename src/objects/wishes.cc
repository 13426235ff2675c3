#include "objects/wishes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "objects/gpus/pod_gpus.h"

namespace muster {
namespace {

constexpr std::string_view kQueueKey = "muster.dev/queue";

std::optional<bool> ReadFlag(const Json& value) {
  return ReadChoice<std::optional<bool>>(value, std::nullopt, {{"true", true}, {"false", false}});
}

void ReadQueueWish(const Metadata& metadata, Wishes& wishes) {
  struct Spelling {
    std::string_view key;
    bool hint;
  };
  static constexpr std::array<Spelling, 5> kSpellings = {{{kQueueKey, false},
                                                          {"scheduling.volcano.sh/queue-name", false},
                                                          {"volcano.sh/queue-name", false},
                                                          {"kai.scheduler/queue", true},
                                                          {"quota.scheduling.koordinator.sh/name", true}}};
  for (const auto& [key, hint] : kSpellings) {
    const std::string_view queue = ReadText(FirstOf(metadata.labels[key], metadata.annotations[key]));
    if (queue.empty()) continue;
    wishes.queue = queue;
    wishes.queue_is_hint = hint;
    return;
  }
}

std::optional<bool> ReadPreemptible(const Metadata& metadata) {
  if (const Json own = metadata.Either("muster.dev/preemptible")) return ReadFlag(own);
  if (const Json volcano = metadata.Either("volcano.sh/preemptable")) {
    // Volcano takes Go's spellings of true, and any other text as false.
    static constexpr std::array<std::string_view, 6> kTrue = {"true", "True", "TRUE", "t", "T", "1"};
    return std::ranges::find(kTrue, ReadText(volcano)) != kTrue.end();
  }
  if (const Json kai = metadata.labels["kai.scheduler/preemptibility"]) return ReadPreemptibility(kai);
  return ReadFlag(metadata.labels["quota.scheduling.koordinator.sh/preemptible"]);
}

bool IsHardMode(const Json& mode) { return ReadChoice(mode, true, {{"hard", true}, {"soft", false}}); }

void ReadGatherStrategy(const Json& annotation, TopologyWish& topology) {
  if (!annotation) return;
  const std::string_view text = ReadText(annotation);
  const std::string expected = R"(expected JSON such as {"gatherStrategy":[{"layer":"rack","strategy":"MustGather"}]})";
  JsonParser parser;
  try {
    for (const Json& rule : parser.Parse(text)["gatherStrategy"].Items()) {
      const bool must = ReadChoice(rule["strategy"], false, {{"MustGather", true}, {"PreferGather", false}});
      std::string& level = must ? topology.required_level : topology.preferred_level;
      if (level.empty()) level = rule["layer"].String();
    }
  } catch (const JsonSyntaxError&) {
    annotation.Fail(expected);
  } catch (const FieldError& error) {
    annotation.Fail(fmt::format("{}: {}", expected, error.what()));
  }
}

void ReadTopologyWishes(const Metadata& metadata, Wishes& wishes) {
  TopologyWish& topology = wishes.topology;
  const auto read = [&](std::string TopologyWish::* level, std::string_view gang_key, std::string_view role_key,
                        std::string_view kai_key) {
    topology.*level = ReadText(metadata.Either(gang_key));
    wishes.role_topology.*level = ReadText(metadata.Either(role_key));
    const Json kai = metadata.annotations[kai_key];
    if (!kai) return;
    // On the template of a Ray group, KAI's key is about that group alone.
    std::string& wish = (metadata.labels["ray.io/group"] ? wishes.role_topology : topology).*level;
    if (wish.empty()) wish = ReadText(kai);
  };
  read(&TopologyWish::required_level, "muster.dev/topology-required", kRoleTopologyKeys[0],
       "kai.scheduler/topology-required-placement");
  read(&TopologyWish::preferred_level, "muster.dev/topology-preferred", kRoleTopologyKeys[1],
       "kai.scheduler/topology-preferred-placement");
  if (const Json tier = FirstOf(metadata.annotations["volcano.sh/network-topology-highest-tier"],
                                metadata.labels["volcano.sh/network-topology-highest-tier-allowed"])) {
    const bool hard = IsHardMode(metadata.Either("volcano.sh/network-topology-mode"));
    (hard ? topology.required_tier : topology.preferred_tier) = ReadCountText(tier);
  }
  ReadGatherStrategy(metadata.annotations["gang.scheduling.koordinator.sh/network-topology-spec"], topology);
}

}  // namespace

void ReadWishes(const Metadata& metadata, Wishes& wishes) {
  if (!metadata.labels && !metadata.annotations) return;
  ReadQueueWish(metadata, wishes);
  wishes.preemptible = ReadPreemptible(metadata);
  wishes.gpu_share = ReadGpuShare(metadata);
  wishes.movable = ReadFlag(metadata.Either("muster.dev/movable"));
  wishes.volcano_preemptable =
      wishes.preemptible == true && ReadFlag(metadata.Either("volcano.sh/preemptable")) == true;
  wishes.revocable = ReadText(metadata.annotations["volcano.sh/revocable-zone"]) == "*" || wishes.volcano_preemptable;
  wishes.user = ReadText(metadata.Either("muster.dev/user"));
  wishes.may_suspend = ReadFlag(metadata.Either("muster.dev/suspendable"));
  wishes.notice = ReadDuration(metadata.Either("muster.dev/notice"));
  wishes.needs = ReadCommaList(metadata.Either("muster.dev/needs"));
  wishes.prefers = ReadCommaList(metadata.Either("muster.dev/prefers"));
  ReadTopologyWishes(metadata, wishes);
  const Json max_runtime = metadata.Either("muster.dev/max-runtime");
  wishes.max_runtime = ReadDuration(max_runtime);
  if (wishes.max_runtime == Duration{0}) max_runtime.Fail("must be longer than 0; leave it out for no limit");
  wishes.last_checkpoint = ReadTime(metadata.annotations["muster.dev/last-checkpoint"]);
}

void PreferQueueField(const Metadata& metadata, std::string_view queue, Wishes& wishes) {
  if (queue.empty() || metadata.Either(kQueueKey)) return;
  wishes.queue = queue;
  wishes.queue_is_hint = false;
}

void LimitRuntime(const Json& active_deadline_seconds, Wishes& wishes) {
  const std::optional<Duration> deadline = ReadSeconds(active_deadline_seconds);
  if (deadline) wishes.max_runtime = std::min(*deadline, wishes.max_runtime.value_or(*deadline));
}

TopologyWish ReadNetworkTopology(const Json& topology) {
  TopologyWish wish;
  const bool hard = IsHardMode(topology["mode"]);
  (hard ? wish.required_tier : wish.preferred_tier) = ReadCount(topology["highestTierAllowed"]);
  (hard ? wish.required_level : wish.preferred_level) = topology["highestTierName"].String();
  return wish;
}

std::optional<bool> ReadPreemptibility(const Json& value) {
  return ReadChoice<std::optional<bool>>(value, std::nullopt, {{"preemptible", true}, {"non-preemptible", false}});
}

}  // namespace muster
