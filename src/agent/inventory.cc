#include "agent/inventory.h"

#include <algorithm>
#include <cstdlib>

namespace muster {

void Inventory::Restore(const std::vector<GpuStatus>& published) {
  for (const auto& [gpu, bus_id, record] : published) {
    if (Find(gpu.uuid) != nullptr) continue;
    Entry& entry = entries_.emplace_back(Entry{.gpu = gpu, .bus_id = bus_id});
    if (gpu.idle_since) entry.quiet_since = Time(std::chrono::seconds(*gpu.idle_since));
    monitor_.Restore(gpu.uuid, record);
  }
}

void Inventory::Update(Time now, const Reading& reading) {
  std::vector<GpuSample> samples;
  for (const GpuReading& gpu : reading.gpus) {
    Merge(now, gpu);
    samples.push_back(gpu.stale ? gpu.sample.NewXids() : gpu.sample);
  }
  std::vector<std::string> replaced;
  for (Entry& entry : entries_) {
    const std::string& uuid = entry.gpu.uuid;
    if (std::ranges::find(samples, uuid, &GpuSample::uuid) != samples.end()) continue;
    entry.ForgetUse();
    if (auto held = reading.users_of_unlisted.find(uuid); held != reading.users_of_unlisted.end()) {
      entry.gpu.users = held->second;
    }
    if (!entry.bus_id.empty() && std::ranges::count(reading.gpus, entry.bus_id, &GpuReading::bus_id) > 0) {
      replaced.push_back(uuid);
    } else if (std::ranges::count(reading.lost_bus_ids, entry.bus_id) > 0) {
      samples.push_back({.uuid = uuid, .lost = true});
    } else if (reading.complete) {
      monitor_.ObserveAbsent(now, uuid);
    }
  }
  for (const std::string& uuid : replaced) Forget(uuid);
  monitor_.Observe(now, samples);
}

void Inventory::Merge(Time now, const GpuReading& reading) {
  const GpuSample& sample = reading.sample;
  Entry* entry = Find(sample.uuid);
  if (entry == nullptr) entry = &entries_.emplace_back(Entry{.gpu = {.uuid = sample.uuid}});
  Gpu& gpu = entry->gpu;
  if (!sample.lost) {
    if (!sample.model.empty()) gpu.model = PlainAscii(sample.model);
    // dcgm-exporter's rounded parts add up differently from one scrape to the next.
    if (std::abs(reading.memory - gpu.memory) > FromMebibytes(4) && reading.memory > 0) gpu.memory = reading.memory;
    gpu.mig = reading.mig.value_or(gpu.mig);
    if (reading.links) gpu.links = *reading.links;
  }
  if (!reading.bus_id.empty()) entry->bus_id = reading.bus_id;

  bool quiet = !reading.stale && sample.utilization == 0;
  if (!quiet || gpu.users != reading.users) entry->quiet_since.reset();
  if (quiet && !entry->quiet_since) entry->quiet_since = now;
  gpu.users = reading.users;
  gpu.idle_since.reset();
  if (quiet && now - *entry->quiet_since >= idle_after_) {
    gpu.idle_since = std::chrono::floor<std::chrono::seconds>(*entry->quiet_since).time_since_epoch().count();
  }
}

void Inventory::GoBlind() {
  for (Entry& entry : entries_) entry.ForgetUse();
}

void Inventory::Entry::ForgetUse() {
  quiet_since.reset();
  gpu.idle_since.reset();
  gpu.users.reset();
}

bool Inventory::Release(Time now, const std::string& uuid) {
  if (Find(uuid) == nullptr) return false;
  if (monitor_.Gone(uuid)) {
    Forget(uuid);
  } else {
    monitor_.Release(now, uuid);
  }
  return true;
}

void Inventory::Forget(const std::string& uuid) {
  monitor_.Forget(uuid);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.gpu.uuid == uuid; });
  for (Entry& entry : entries_) std::erase_if(entry.gpu.links, [&](const GpuLink& link) { return link.peer == uuid; });
}

std::vector<GpuStatus> Inventory::Statuses() const {
  std::vector<GpuStatus> statuses;
  for (const Entry& entry : entries_) {
    GpuStatus status = {.gpu = entry.gpu, .bus_id = entry.bus_id, .record = monitor_.Verdict(entry.gpu.uuid)};
    status.gpu.health = status.record.health;
    status.gpu.reason = status.record.finding.evidence;
    status.gpu.cause = status.record.finding.cause;
    status.gpu.since = status.record.since;
    statuses.push_back(std::move(status));
  }
  return statuses;
}

Inventory::Entry* Inventory::Find(const std::string& uuid) {
  auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.gpu.uuid == uuid; });
  return found == entries_.end() ? nullptr : &*found;
}

}  // namespace muster
