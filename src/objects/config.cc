#include "objects/config.h"

#include <limits>
#include <map>
#include <vector>

#include "formats/document.h"
#include "objects/config_section.h"
#include "objects/fields.h"
#include "objects/selectors.h"

namespace muster {
namespace {

void ExpectText(const Json& value, std::string_view wanted) {
  if (value.String() != wanted) value.Fail(ExpectedOneOf({wanted}, value.String()));
}

std::vector<std::string> ReadSchedulerNames(const Json& value) {
  if (value.Items().empty()) value.Fail("list at least one name");
  for (const Json& name : value.Items()) {
    if (name.String().empty()) name.Fail("a scheduler name must not be empty");
  }
  return value.Strings();
}

void ReadHoldSettings(const Json& section, Settings::Holds& holds) {
  std::optional<Duration> multi_node_delay;
  const auto delay = [](const Json& v) { return v.Scalar() == "never" ? std::nullopt : ReadDuration(v); };
  ReadSection(section,
              {
                  {"starvationDelay", [&](const Json& v) { holds.starvation_delay = delay(v); }},
                  {"multiNodeStarvationDelay", [&](const Json& v) { multi_node_delay = ReadDuration(v); }},
                  {"starvationTimeout", [&](const Json& v) { holds.starvation_timeout = ReadPositiveDuration(v); }},
                  {"starvationPercent", [&](const Json& v) { holds.starvation_percent = ReadPercent(v); }},
                  {"lateMembersTimeout", [&](const Json& v) { holds.late_members_timeout = ReadPositiveDuration(v); }},
                  {"replacementTimeout", [&](const Json& v) { holds.replacement_timeout = *ReadDuration(v); }},
                  {"taintNodes", [&](const Json& v) { holds.taint_nodes = v.Bool(); }},
              });
  // A file that gives only the one delay means it for every gang.
  if (!multi_node_delay && section["starvationDelay"]) multi_node_delay = holds.starvation_delay;
  if (multi_node_delay) holds.multi_node_starvation_delay = *multi_node_delay;
}

Settings::Preemption::Mode ReadPreemptionMode(const Json& value) {
  using enum Settings::Preemption::Mode;
  // YAML reads a bare `on` or `off` as a boolean.
  if (value.type() == Json::Type::kBool) return value.Bool() ? kOn : kOff;
  return ReadChoice(value, kExceptVolcano, {{"off", kOff}, {"exceptVolcano", kExceptVolcano}, {"on", kOn}});
}

void ReadPreemptionSettings(const Json& section, Settings::Preemption& preemption) {
  const auto priority = [](const Json& v) { return ReadCount(v, std::numeric_limits<int32_t>::min()); };
  ReadSection(section,
              {
                  {"mode", [&](const Json& v) { preemption.mode = ReadPreemptionMode(v); }},
                  {"fairShare", [&](const Json& v) { preemption.fair_share = v.Bool(); }},
                  {"minRuntime", [&](const Json& v) { preemption.min_runtime = *ReadDuration(v); }},
                  {"otherSchedulersBelow", [&](const Json& v) { preemption.other_schedulers_below = priority(v); }},
              });
}

void ReadRequeueSettings(const Json& section, Settings::Requeue& requeue) {
  ReadSection(section, {
                           {"suspend", [&](const Json& v) { requeue.suspend = v.Bool(); }},
                           {"maxNotice", [&](const Json& v) { requeue.max_notice = *ReadDuration(v); }},
                       });
}

Duration ReadTimeoutOrNever(const Json& value) {
  return value.Scalar() == "never" ? kNever.time_since_epoch() : ReadPositiveDuration(value);
}

// Adds to the built-in traits, or replaces one of that name.
void ReadTraits(const Json& section, std::map<std::string, NodeTrait>& traits) {
  for (const auto& [name, signs] : section.Fields()) {
    NodeTrait& trait = traits[std::string(name)] = {};
    ReadSection(signs, {
                           {"labels", [&](const Json& v) { trait.labels = v.Strings(); }},
                           {"resources", [&](const Json& v) { trait.resources = v.Strings(); }},
                           {"nvlinks", [&](const Json& v) { trait.nvlinks = v.Bool(); }},
                       });
  }
}

void ReadShareSettings(const Json& section, Settings::GpuShares& shares) {
  using enum GpuRoute;
  const auto route = [](const Json& v) { return ReadChoice(v, kDirect, {{"direct", kDirect}, {"dra", kDra}}); };
  ReadSection(section, {
                           {"route", [&](const Json& v) { shares.route = route(v); }},
                           {"sharesPerGpu", [&](const Json& v) { shares.shares_per_gpu = *ReadCount(v, 1); }},
                       });
}

// Adds to the built-in accelerators, or changes what it says of one.
void ReadAccelerators(const Json& section, Accelerators& accelerators) {
  const auto check_name = [](std::string_view name, const Json& place) {
    const size_t slash = name.find('/');
    if (slash != 0 && slash != std::string_view::npos && slash + 1 < name.size()) return;
    place.Fail("expected a resource name with a domain, such as example.com/npu, found \"" + std::string(name) + '"');
  };
  for (const auto& [resource, fields] : section.Fields()) {
    Accelerator& accelerator = accelerators[resource];
    ReadSection(fields, {
                            {"modelLabels", [&](const Json& v) { accelerator.model_labels = v.Strings(); }},
                            {"memoryLabel", [&](const Json& v) { accelerator.memory_label = v.String(); }},
                            {"otherNames", [&](const Json& v) { accelerator.other_names = v.Strings(); }},
                        });
    check_name(resource, fields);
    for (const Json& name : fields["otherNames"].Items()) check_name(name.String(), name);
    if (resource == kGpu && (fields["modelLabels"] || fields["memoryLabel"]))
      fields.Fail("NVIDIA's labels are those of GPU Feature Discovery; only otherNames can be set");
  }
}

void ReadDirectRouteSettings(const Json& section, Settings::DirectRoute& direct) {
  const auto is_cdi = [](const Json& v) { return ReadChoice(v, true, {{"cdi", true}, {"uuid", false}}); };
  ReadSection(section, {
                           {"deviceNames", [&](const Json& v) { direct.cdi_names = is_cdi(v); }},
                           {"runtimeClass", [&](const Json& v) { direct.runtime_class = v.String(); }},
                       });
}

Autoscaler ReadAutoscaler(const Json& value) {
  using enum Autoscaler;
  return ReadChoice(value, kNone,
                    {{"none", kNone}, {"clusterAutoscaler", kClusterAutoscaler}, {"karpenter", kKarpenter}});
}

void ReadTopSettings(const Json& root, Settings& settings) {
  ReadSection(root,
              {
                  {"apiVersion", [](const Json& v) { ExpectText(v, "muster.dev/v1"); }},
                  {"kind", [](const Json& v) { ExpectText(v, "Config"); }},
                  {"schedulerNames", [&](const Json& v) { settings.scheduler_names = ReadSchedulerNames(v); }},
                  {"nodePool", [&](const Json& v) { settings.node_pool = ReadSelectorOrLabels(v); }},
                  {"topologyLevels", [&](const Json& v) { settings.topology_levels = v.Strings(); }},
                  {"traits", [&](const Json& v) { ReadTraits(v, settings.traits); }},
                  {"kinds", [&](const Json& v) { settings.kinds = ReadDescribedKinds(v); }},
                  {"accelerators", [&](const Json& v) { ReadAccelerators(v, settings.accelerators); }},
                  {"directRoute", [&](const Json& v) { ReadDirectRouteSettings(v, settings.direct_route); }},
                  {"gpuShares", [&](const Json& v) { ReadShareSettings(v, settings.gpu_shares); }},
                  {"gangTimeout", [&](const Json& v) { settings.gang_timeout = ReadPositiveDuration(v); }},
                  {"brokenGangTimeout", [&](const Json& v) { settings.broken_gang_timeout = ReadTimeoutOrNever(v); }},
                  {"order", [&](const Json& v) { settings.order = ReadQueueOrder(v).value_or(QueueOrder::kAge); }},
                  {"requeue", [&](const Json& v) { ReadRequeueSettings(v, settings.requeue); }},
                  {"holds", [&](const Json& v) { ReadHoldSettings(v, settings.holds); }},
                  {"preemption", [&](const Json& v) { ReadPreemptionSettings(v, settings.preemption); }},
                  {"autoscaler", [&](const Json& v) { settings.autoscaler = ReadAutoscaler(v); }},
                  {"scaleUpTimeout", [&](const Json& v) { settings.scale_up_timeout = ReadPositiveDuration(v); }},
                  {"gpuHealth", [&](const Json& v) { ReadGpuHealthSettings(v, settings.gpu_health); }},
                  {"rescheduling", [&](const Json& v) { ReadRescheduling(v, settings.rescheduling); }},
                  {"usageHalfLife", [&](const Json& v) { settings.usage_half_life = ReadPositiveDuration(v); }},
                  {"usageRetention", [&](const Json& v) { settings.usage_retention = ReadPositiveDuration(v); }},
                  {"maxBindsInFlight", [&](const Json& v) { settings.max_binds_in_flight = *ReadCount(v, 1); }},
              });
}

}  // namespace

void ReadSection(const Json& section, const std::vector<ConfigKey>& keys) {
  std::vector<std::string_view> names;
  names.reserve(keys.size());
  for (const ConfigKey& key : keys) names.push_back(key.name);
  RefuseUnknownKeys(section, names);
  for (const ConfigKey& key : keys) {
    if (const Json value = section[key.name]) key.read(value);
  }
}

LabelSelector ReadSelectorOrLabels(const Json& value) {
  return value["matchLabels"] || value["matchExpressions"] ? *ReadLabelSelector(value) : ReadMatchLabels(value);
}

std::optional<QueueOrder> ReadQueueOrder(const Json& value) {
  return ReadChoice<std::optional<QueueOrder>>(value, std::nullopt,
                                               {{"age", QueueOrder::kAge}, {"throughput", QueueOrder::kThroughput}});
}

Duration ReadPositiveDuration(const Json& value) {
  const Duration duration = *ReadDuration(value);
  if (duration == Duration{0}) value.Fail("must be longer than 0");
  return duration;
}

int ReadPercent(const Json& value) {
  const int percent = *ReadCount(value);
  if (percent > 100) value.Fail("must be at most 100");
  return percent;
}

Settings ReadSettings(const Json& root) {
  Settings settings;
  ReadTopSettings(root, settings);
  return settings;
}

Settings ParseSettings(std::string_view text, const std::string& file_name) {
  const std::vector<Document> documents = ParseDocuments(text, file_name);
  if (documents.empty()) return {};
  if (documents.size() > 1) documents[1].Fail(FieldError(documents[1].root(), "a config file holds one document"));
  try {
    return ReadSettings(documents[0].root());
  } catch (const FieldError& error) {
    documents[0].Fail(error);
  }
}

Settings ReadSettings(const std::string& path) { return ParseSettings(ReadTextFile(path), path); }

}  // namespace muster
