#include "engine/quota/quota.h"

namespace muster {

Quota Quota::Of(const Resources& resources, ResourceNames& names) {
  Quota quota;
  for (const auto& [name, amount] : resources) {
    const ResourceId resource = names.Intern(name);
    quota.Add(resource, InQuotaUnits(resource, amount, names));
  }
  return quota;
}

bool Quota::CountsClaim(const std::string& path) {
  const auto at = std::ranges::lower_bound(shared_claims_, path);
  if (at != shared_claims_.end() && *at == path) return false;
  shared_claims_.insert(at, path);
  return true;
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

void Usage::Add(Account account, const Quota& quota) {
  for (const Need& need : quota) postings.push_back({account, need.resource, need.amount});
}

}  // namespace muster
