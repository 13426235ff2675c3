#include "engine/policies/shared/gpu_reports.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "engine/ledger/allocation.h"
#include "engine/ledger/ledger.h"

namespace muster {
namespace {

// Three of an agent's heartbeats.
constexpr Duration kAgentSilence = std::chrono::minutes(15);

bool SaidQuarantined(const Gpu& gpu) { return gpu.health == GpuHealth::kQuarantined; }

std::vector<std::string> GpusGrantedTo(const Member& member, Ledger& ledger) {
  std::vector<std::string> uuids;
  uuids.reserve(member.allocation.grants.gpus.size());
  for (const GpuGrant& grant : member.allocation.grants.gpus) uuids.push_back(grant.uuid);
  ledger.devices().AddGpuUuids(member.pod, uuids);
  return uuids;
}

}  // namespace

bool GpuReports::Report::Cordoned(const Gpu& gpu) const { return std::ranges::count(said.cordoned, gpu.uuid) > 0; }

GpuNode GpuReports::Report::Tempered() const {
  GpuNode tempered = said;
  for (Gpu& gpu : tempered.gpus) {
    if (SaidQuarantined(gpu) && !OutOfUse(gpu)) gpu.health = GpuHealth::kSuspect;
  }
  return tempered;
}

const GpuReports::Report& GpuReports::Set(GpuNode gpus) {
  const std::string node = gpus.ref.name;
  Report& report = reports_[node];
  cap_stale_ |= !std::ranges::equal(report.said.gpus, gpus.gpus, [](const Gpu& a, const Gpu& b) {
    return a.uuid == b.uuid && SaidQuarantined(a) == SaidQuarantined(b);
  });
  cap_stale_ |= report.said.cordoned != gpus.cordoned;
  report.said = std::move(gpus);
  const auto released = [&](const std::string& uuid) {
    const auto gpu = std::ranges::find(report.said.gpus, uuid, &Gpu::uuid);
    return gpu == report.said.gpus.end() || !SaidQuarantined(*gpu) || report.Cordoned(*gpu);
  };
  std::erase_if(report.upheld, released);
  std::erase_if(report.over_cap, released);
  troubled_.erase(node);
  suspected_.erase(node);
  if (std::ranges::any_of(report.said.gpus, IsUnderSuspicion)) suspected_.insert(node);
  if (!report.said.cordoned.empty() || std::ranges::any_of(report.said.gpus, &Gpu::awaits_burn_in) ||
      std::ranges::any_of(report.said.gpus, SaidQuarantined))
    troubled_.insert(node);
  return report;
}

void GpuReports::Remove(const std::string& node) {
  reports_.erase(node);
  suspected_.erase(node);
  cap_stale_ |= troubled_.erase(node) > 0;
}

void GpuReports::SetReadAt(const std::string& node, std::optional<Time> time) {
  if (time) {
    read_at_[node] = *time;
  } else {
    read_at_.erase(node);
  }
}

bool GpuReports::Fresh(const std::string& node) const { return cluster_.now < FreshUntil(node); }

Time GpuReports::FreshUntil(const std::string& node) const {
  const auto read = read_at_.find(node);
  return read == read_at_.end() ? kNever : read->second + kAgentSilence;
}

bool GpuReports::ReadAfter(const std::string& node, Time time) const {
  const auto read = read_at_.find(node);
  return read != read_at_.end() && read->second > time;
}

std::vector<const GpuReports::Report*> GpuReports::ApplyCap() {
  std::vector<const Report*> changed;
  if (!std::exchange(cap_stale_, false) || troubled_.empty()) return changed;
  size_t total = 0;
  size_t largest = 0;
  size_t upheld = 0;
  for (const auto& [node, report] : reports_) {
    total += report.said.gpus.size();
    largest = std::max(largest, report.said.gpus.size());
    upheld += report.upheld.size();
  }
  const size_t cap = std::max(total * cluster_.settings.gpu_health.max_quarantined_percent / 100, largest);
  std::vector<std::pair<Report*, const Gpu*>> waiting;
  for (const std::string& node : troubled_) {
    Report& report = reports_.at(node);
    for (const Gpu& gpu : report.said.gpus) {
      if (SaidQuarantined(gpu) && !report.OutOfUse(gpu)) waiting.emplace_back(&report, &gpu);
    }
  }
  // The oldest first, so that a new leader upholds those that the last one did.
  std::ranges::sort(waiting, {}, [](const auto& item) {
    return std::tie(item.second->since, item.first->said.ref.name, item.second->uuid);
  });
  for (const auto& [report, gpu] : waiting) {
    if (upheld < cap) {
      report->upheld.insert(gpu->uuid);
      ++upheld;
      if (std::ranges::count(changed, report) == 0) changed.push_back(report);
    } else if (report->over_cap.insert(gpu->uuid).second) {
      apply_(PlanToReport(
          Notice{report->said.ref, true, "QuarantineCapReached",
                 fmt::format("{} is treated as Suspect and nothing is evicted from it: {} of the {} GPUs are "
                             "quarantined already, and the cap is {}",
                             gpu->uuid, upheld, total, cap)}));
    }
  }
  return changed;
}

std::vector<GpuReports::Use> GpuReports::UsesOn(const Report& report, Pods pods) const {
  std::vector<Use> uses;
  const std::optional<NodeId> node = cluster_.ledger.nodes().Find(report.said.ref.name);
  if (!node) return uses;
  for (const Allocation* allocation : cluster_.ledger.state(*node).allocations) {
    Member* member = MemberOf(*allocation);
    if (!member || !(pods == Pods::kBound ? member->bound() : member->leaving()) || !allocation->shape->uses_devices)
      continue;
    const std::vector<std::string> granted = GpusGrantedTo(*member, cluster_.ledger);
    const std::string path = member->pod.ref.Path();
    for (const Gpu& gpu : report.said.gpus) {
      const bool named = granted.empty() && gpu.users && std::ranges::count(*gpu.users, path) > 0;
      if (named || std::ranges::count(granted, gpu.uuid) > 0) uses.push_back({member, &gpu, named});
    }
  }
  std::ranges::stable_sort(uses, {}, [](const Use& use) { return use.member->serial; });
  return uses;
}

}  // namespace muster
