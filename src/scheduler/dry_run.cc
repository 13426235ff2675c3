#include "scheduler/dry_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include "formats/table.h"
#include "scheduler/wall_clock.h"

namespace muster {
namespace {

struct Intent {
  std::string_view action;
  ObjectRef object;
  std::string node;
  std::string message;
};

std::string GrantedDevices(const Grants& grants) {
  std::vector<std::string> devices;
  devices.reserve(grants.gpus.size());
  for (const GpuGrant& gpu : grants.gpus) devices.push_back(gpu.uuid);
  for (const ClaimGrant& claim : grants.claims) {
    for (const AllocatedDevice& device : claim.allocation.devices) devices.push_back(device.id.Key());
  }
  return fmt::to_string(fmt::join(devices, ", "));
}

std::optional<Intent> IntentOf(const Bind& bind) {
  return Intent{"bind", bind.pod, bind.node, GrantedDevices(bind.grants)};
}
std::optional<Intent> IntentOf(const Evict& evict) { return Intent{"evict", evict.pod, {}, evict.message}; }
std::optional<Intent> IntentOf(const Suspend& suspend) {
  return Intent{"suspend", suspend.job, {}, suspend.pods[0].message};
}

std::optional<Intent> IntentOf(const Resume& resume) { return Intent{"resume", resume.job}; }

std::optional<Intent> IntentOf(const ReportWaiting& report) { return Intent{"wait", report.pod, {}, report.message}; }
std::optional<Intent> IntentOf(const Notice& notice) { return Intent{"notice", notice.about, {}, notice.message}; }
std::optional<Intent> IntentOf(const MarkHeld& mark) { return Intent{mark.held ? "taint" : "untaint", mark.node}; }
std::optional<Intent> IntentOf(const Withhold& withhold) {
  return withhold.device ? Intent{"create", withhold.marker, {}, "withholds device " + withhold.device->Key()}
                         : Intent{"delete", withhold.marker};
}
std::optional<Intent> IntentOf(const RequestNodes& ask) {
  return Intent{"create", ask.request->owner, {}, "a request for nodes, " + ask.request->name};
}
std::optional<Intent> IntentOf(const Nominate& nominate) {
  return nominate.node.empty() ? std::nullopt : std::optional(Intent{"hold", nominate.pod, nominate.node});
}
// The statuses of groups, queues and reservations only repeat the lines above.
template <typename Report>
std::optional<Intent> IntentOf(const Report& /*report*/) {
  return std::nullopt;
}

std::string IntentLine(const Intent& intent, DryRunFormat format, const std::string& time) {
  if (format == DryRunFormat::kText) {
    return Printable(fmt::format("{} {:7} {}{}{}", time, intent.action, intent.object.Path(),
                                 intent.node.empty() ? "" : " on " + intent.node,
                                 intent.message.empty() ? "" : ": " + intent.message));
  }
  boost::json::object line{
      {"time", time}, {"action", intent.action}, {"kind", intent.object.kind}, {"object", intent.object.Path()}};
  if (!intent.node.empty()) line["node"] = intent.node;
  if (!intent.message.empty()) line["message"] = intent.message;
  return boost::json::serialize(line);
}

}  // namespace

DryRun::DryRun(EventLoop& loop, DryRunFormat format, Answers answers, std::function<void(const ObjectRef&)> evicted)
    : format_(format), answers_(std::move(answers)), evicted_(std::move(evicted)), answer_(loop) {}

void DryRun::Execute(std::vector<Decision> decisions) {
  const std::string time = FormatTime(std::chrono::floor<std::chrono::seconds>(WallTime()));
  for (const Decision& decision : decisions) {
    const std::optional<Intent> intent = std::visit([](const auto& one) { return IntentOf(one); }, decision);
    if (intent) fmt::print("{}\n", IntentLine(*intent, format_, time));
    if (const auto* bind = std::get_if<Bind>(&decision)) binds_.push_back(bind->pod);
    if (const auto* evict = std::get_if<Evict>(&decision)) evictions_.push_back(evict->pod);
    if (const auto* suspend = std::get_if<Suspend>(&decision)) {
      for (const Evict& evict : suspend->pods) fmt::print("{}\n", IntentLine(*IntentOf(evict), format_, time));
      suspensions_.push_back(*suspend);
    }
  }
  std::fflush(stdout);
  if (!answer_.pending()) answer_.Start({}, [this] { Answer(); });
}

// The engine keeps an accepted bind's place until a watch shows the pod somewhere else, or gone.
void DryRun::Answer() {
  for (const ObjectRef& pod : std::exchange(binds_, {})) answers_.bind_ended(pod, BindOutcome::kBound, {});
  for (const Suspend& suspend : std::exchange(suspensions_, {})) {
    answers_.suspension_ended(suspend.job, SuspensionOutcome::kAccepted);
    for (const Evict& evict : suspend.pods) evicted_(evict.pod);
  }
  for (const ObjectRef& pod : std::exchange(evictions_, {})) {
    answers_.eviction_ended(pod, EvictionOutcome::kAccepted);
    evicted_(pod);
  }
}

}  // namespace muster
