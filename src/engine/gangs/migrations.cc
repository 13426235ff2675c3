#include "engine/gangs/migrations.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "engine/base/check.h"

namespace muster {

Pod ReplacementFor(const Member& member) {
  Pod pod = member.pod;
  // No real pod or claim can have this name.
  pod.ref.name += "'";
  pod.node_name.clear();
  pod.gpus.clear();
  pod.terminating = false;
  pod.wishes = member.gang->terms.wishes;
  if (pod.relations) {
    Relations relations = *pod.relations;
    std::erase_if(relations.volume_claims, [](const ClaimUse& use) { return use.generated; });
    for (ClaimUse& use : relations.device_claims) use.anew = true;
    pod.relations = std::make_shared<const Relations>(std::move(relations));
  }
  return pod;
}

Migration& Migrations::Record(const Member& member, Time expires) {
  const Gang& gang = *member.gang;
  Migration& migration = migrations_.emplace_back();
  migration.pod = member.pod.ref;
  migration.replacement = ReplacementFor(member);
  migration.shape = cache_.Foresee(migration.replacement, member.shape().demands).first;
  migration.from = cache_.NodeNameOf(member);
  migration.gang_key = gang.key;
  migration.queue = gang.queue->name;
  for (int part = member.part; part >= 0; part = gang.spec.parts[part].parent) {
    if (const TopologyWish* wish = gang.spec.parts[part].topology)
      migration.topologies.insert(migration.topologies.begin(), *wish);
  }
  if (gang.terms.preemptible && !gang.terms.exempt) migration.priority = gang.rank.priority;
  migration.in_line_since = gang.rank.created;
  migration.first_serial = cache_.next_serial();
  migration.expires = expires;
  return migration;
}

Migration& Migrations::Begin(const Member& member, Time expires) {
  std::erase_if(migrations_, [&](const Migration& other) { return other.standing_by && other.pod == member.pod.ref; });
  return Record(member, expires);
}

void Migrations::CoverCompanions(const Member& evicted, Time expires) {
  std::set<std::string> covered;
  for (Migration& migration : migrations_) {
    covered.insert({migration.pod.uid, migration.heir.uid});
    if (migration.standing_by && migration.gang_key == evicted.gang->key) migration.expires = expires;
  }
  for (const Member* member : evicted.gang->members) {
    if (member->ours && member->bound() && !member->pod.controller_uid.empty() &&
        !covered.contains(member->pod.ref.uid))
      Record(*member, expires).standing_by = true;
  }
}

void Migrations::Match(Gang& gang) {
  if (migrations_.empty()) return;
  for (Member* member : gang.members) {
    if (member->in_line_since != kNever || !member->pending()) continue;
    if (Migration* migration = FindFor(*member)) Adopt(*migration, *member);
  }
}

Migration* Migrations::FindFor(const Member& member) {
  const Pod& pod = member.pod;
  Migration* found = nullptr;
  for (Migration& migration : migrations_) {
    if (migration.standing_by || !migration.heir.empty() || member.serial < migration.first_serial ||
        migration.pod.ns != pod.ref.ns)
      continue;
    const bool kin = pod.controller_uid == migration.replacement.controller_uid ||
                     (!migration.gang_key.empty() && migration.gang_key == member.gang->key);
    const bool alike = pod.demands->requests == migration.replacement.demands->requests &&
                       pod.demands->direct_gpus == migration.replacement.demands->direct_gpus;
    if (migration.pod.name == pod.ref.name || (!found && kin && alike)) found = &migration;
  }
  return found;
}

void Migrations::Adopt(Migration& migration, Member& heir) {
  migration.heir = heir.pod.ref;
  heir.migration = &migration;
  heir.in_line_since = migration.in_line_since;
}

void Migrations::Arrive(Migration& migration, const std::string& node) {
  const auto companion = [&](const Migration& other) {
    return other.standing_by && other.gang_key == migration.gang_key;
  };
  if (std::ranges::none_of(migrations_, companion)) return Erase(migration);
  MUSTER_CHECK(!migration.hold);
  // The gang may yet be restarted, and this pod with it.
  cache_.Find(migration.heir)->migration = nullptr;
  migration.pod = std::exchange(migration.heir, {});
  migration.from = node;
  migration.first_serial = cache_.next_serial();
  migration.standing_by = true;
}

void Migrations::Erase(Migration& migration) {
  MUSTER_CHECK(!migration.hold);
  if (Member* heir = migration.heir.empty() ? nullptr : cache_.Find(migration.heir)) heir->migration = nullptr;
  migrations_.remove_if([&](const Migration& other) { return &other == &migration; });
}

Time Migrations::NextWake() const {
  return migrations_.empty() ? kNever : std::ranges::min_element(migrations_, {}, &Migration::expires)->expires;
}

}  // namespace muster
