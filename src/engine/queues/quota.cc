#include "engine/queues/quota.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/gangs/gang.h"

namespace muster {
namespace {

int64_t Scaled(ResourceId resource, int64_t amount, const ResourceNames& names) {
  return std::min(amount * QuotaScale(resource, names), kMaxAmount);
}

int64_t DirectMilli(const Entry& entry, const Ledger& ledger) {
  const GpuRequest& direct = entry.shape->direct_gpus();
  if (direct.count == 0) return 0;
  int64_t milli = 0;
  for (const GpuGrant& gpu : entry.grants.gpus) milli += gpu.milli;
  const bool granted = (entry.member ? entry.member->placed : entry.held) && milli > 0;
  return granted ? milli : int64_t{direct.count} * ledger.LargestShare(direct);
}

}  // namespace

Quota Quota::Of(const Resources& resources, ResourceNames& names) {
  Quota quota;
  for (const auto& [name, amount] : resources) {
    const ResourceId resource = names.Intern(name);
    quota.Add(resource, Scaled(resource, amount, names));
  }
  return quota;
}

void Quota::Add(const Entry& entry, Ledger& ledger) {
  const Shape& shape = *entry.shape;
  for (const Need& need : shape.requests) Add(need.resource, Scaled(need.resource, need.amount, ledger.resources()));
  const int64_t milli = DirectMilli(entry, ledger) + NewlyClaimedMilli(*entry.pod, ledger);
  if (milli > 0) Add(kGpuId, milli);
  if (const std::string& name = shape.demands->gpu_class; !name.empty()) {
    Add(ledger.shapes().resources().Intern(name), milli + Scaled(kGpuId, shape.Request(kGpuId), ledger.resources()));
  }
}

int64_t Quota::NewlyClaimedMilli(const Pod& pod, const Ledger& ledger) {
  if (!pod.relations) return 0;
  int64_t milli = 0;
  for (const ClaimUse& use : pod.relations->device_claims) {
    const std::string path = pod.ref.ns + '/' + use.name;
    if (!use.generated && std::ranges::count(shared_claims_, path) > 0) continue;
    if (!use.generated) shared_claims_.push_back(path);
    milli += ledger.claimed_gpus().MilliOf(path);
  }
  return milli;
}

void Quota::Add(ResourceId resource, int64_t amount) {
  const auto known = std::ranges::find(needs_, resource, &Need::resource);
  if (known == needs_.end()) {
    needs_.push_back({resource, amount});
  } else {
    known->amount = std::min(known->amount + amount, kMaxAmount);
  }
}

std::optional<int64_t> Quota::Find(ResourceId resource) const {
  const auto known = std::ranges::find(needs_, resource, &Need::resource);
  return known == needs_.end() ? std::nullopt : std::optional(known->amount);
}

std::string FormatQuota(ResourceId resource, int64_t amount, const ResourceNames& names) {
  const int64_t scale = QuotaScale(resource, names);
  if (amount % scale == 0) return FormatAmount(names.name(resource), amount / scale);
  return fmt::to_string(static_cast<double>(amount) / static_cast<double>(scale));
}

void Usage::Add(Account account, const Quota& quota) {
  postings.reserve(postings.size() + (quota.end() - quota.begin()));
  for (const Need& need : quota) postings.push_back({account, need.resource, need.amount});
}

}  // namespace muster
