#include "engine/apply/announcer.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace muster {

Time Announcer::Announce(EvictionBatch batch, Duration notice) {
  Announcement& announcement = announcements_.emplace_back(Announcement{.batch = std::move(batch)});
  const Time latest = std::chrono::ceil<std::chrono::seconds>(cluster_.now + notice);
  announcement.at = latest;
  for (const PendingEviction& pending : announcement.batch)
    announcement.at = std::min(announcement.at, cluster_.cache.Find(pending.evict.pod)->pod.stop_at);

  for (const PendingEviction& pending : announcement.batch) {
    const Member& member = *cluster_.cache.Find(pending.evict.pod);
    const bool was_told = member.pod.stop_at == announcement.at && announcement.at < latest;
    announcement.saved_before.push_back(was_told ? announcement.at - notice - std::chrono::seconds(2)
                                                 : member.gang->wishes().last_checkpoint.value_or(Time{}));
    if (was_told) continue;
    decisions_.emplace_back(AnnounceStop{member.pod.ref, announcement.at});
    decisions_.emplace_back(Notice{member.pod.ref, true, "StopAnnounced",
                                   fmt::format("It will be stopped once it has saved a checkpoint, or at {}. {}",
                                               FormatTime(announcement.at), pending.evict.message)});
  }
  return announcement.at;
}

bool Announcer::IsAnswered(const Announcement& announcement) const {
  for (size_t i = 0; i < announcement.batch.size(); ++i) {
    const Member* member = cluster_.cache.Find(announcement.batch[i].evict.pod);
    if (!member || !member->placed || member->pod.terminating || !member->gang->wishes().notice) continue;
    if (member->gang->wishes().last_checkpoint <= announcement.saved_before[i]) return false;
  }
  return true;
}

bool Announcer::IsNeedless(const Announcement& announcement) const {
  const std::optional<ObjectRef>& beneficiary = announcement.batch[0].beneficiary;
  if (!beneficiary) return false;
  const Member* waiting = cluster_.cache.Find(*beneficiary);
  if (waiting && waiting->gang && waiting->gang->HoldAwaits(Hold::Awaits::kVictims)) return false;
  // Another gang may have taken over the room that they leave.
  const auto awaits_victims = [](const Allocation* other) {
    return other->hold && other->hold->awaits == Hold::Awaits::kVictims;
  };
  return std::ranges::none_of(announcement.batch, [&](const PendingEviction& pending) {
    const Member* member = cluster_.cache.Find(pending.evict.pod);
    return member && member->placed &&
           std::ranges::any_of(cluster_.ledger.state(member->allocation.node).allocations, awaits_victims);
  });
}

Announcer::Due Announcer::Tick() {
  Due due;
  for (auto next = announcements_.begin(); next != announcements_.end();) {
    if (IsNeedless(*next)) {
      std::ranges::move(next->batch, std::back_inserter(due.needless));
    } else if (cluster_.now >= next->at || IsAnswered(*next)) {
      due.ready.push_back(std::move(next->batch));
    } else {
      ++next;
      continue;
    }
    next = announcements_.erase(next);
  }
  return due;
}

Time Announcer::NextWake() const {
  Time next = kNever;
  for (const Announcement& announcement : announcements_)
    next = std::min(next, IsNeedless(announcement) ? cluster_.now : announcement.at);
  return next;
}

void Announcer::Withdraw(Member& member) {
  if (member.pod.stop_at == kNever && member.eviction != Member::Eviction::kAnnounced) return;
  member.pod.stop_at = kNever;
  decisions_.emplace_back(AnnounceStop{member.pod.ref, kNever});
}

void Announcer::WithdrawStrays(Gang& gang) {
  // By then every policy has had a look.
  strays_due_ = std::min(strays_due_, cluster_.now + 2 * cluster_.settings.rescheduling.interval);
  for (Member* member : gang.members) {
    if (member->pod.stop_at == kNever || !member->ours || !member->bound()) continue;
    const Node* node = cluster_.ledger.nodes().Get(member->allocation.node);
    if (!node || !cluster_.settings.node_pool.Matches(node->labels)) continue;
    cluster_.now < strays_due_ ? cluster_.cache.TouchAt(gang, strays_due_) : Withdraw(*member);
  }
}

}  // namespace muster
