#include "engine/rescheduling/moves.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "engine/gangs/terms.h"
#include "engine/holds/keeping.h"
#include "engine/rescheduling/displacement.h"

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

Moves::Passage& Moves::Record(const Member& member) {
  const Gang& gang = *member.gang;
  const bool yields = gang.terms.preemptible && !gang.terms.exempt;
  return passages_.emplace_back(Passage{.pod = member.pod.ref,
                                        .replacement = ReplacementFor(member),
                                        .shape = member.entry.shape,
                                        .from = cluster_.ledger.nodes().name(member.entry.node),
                                        .gang_key = gang.key,
                                        .queue = gang.queue->name,
                                        .topology = gang.wishes().topology,
                                        .priority = yields ? std::optional(gang.rank.priority) : std::nullopt,
                                        .in_line_since = gang.rank.created,
                                        .first_serial = cluster_.roster.next_serial(),
                                        .expires = cluster_.now + cluster_.settings.rescheduling.hold_timeout});
}

void Moves::Begin(const Member& member, const Entry* place) {
  std::erase_if(passages_, [&](const Passage& other) { return other.standing_by && other.pod == member.pod.ref; });
  SetHold(Record(member), place);
}

void Moves::CoverCompanions(const Member& evicted) {
  std::set<std::string> covered;
  for (Passage& passage : passages_) {
    covered.insert({passage.pod.uid, passage.heir.uid});
    if (passage.standing_by && passage.gang_key == evicted.gang->key)
      passage.expires = cluster_.now + cluster_.settings.rescheduling.hold_timeout;
  }
  for (const Member* member : evicted.gang->members) {
    if (member->ours && member->bound() && !member->pod.controller_uid.empty() &&
        !covered.contains(member->pod.ref.uid))
      Record(*member).standing_by = true;
  }
}

void Moves::Resume(const Member& member, Time earliest) {
  const Pod& pod = member.pod;
  if (!member.ours || pod.controller_uid.empty() || std::ranges::count(passages_, pod.ref, &Passage::pod) > 0) return;
  // Some controllers create the replacement at once, so it may be waiting, or bound already.
  Member* heir = nullptr;
  for (Gang& gang : cluster_.roster.gangs()) {
    for (Member* other : gang.members) {
      if (other->pod.controller_uid != pod.controller_uid || other->in_line_since != kNever) continue;
      if (other->pod.created < earliest || other->pod.created <= pod.created) continue;
      if (other->pending() || (!heir && other->bound())) heir = other;
    }
  }
  if (heir && heir->bound()) return;
  Passage& passage = Record(member);
  FindPlace(passage);
  CoverCompanions(member);
  if (!heir) return;
  passage.first_serial = heir->serial;
  Adopt(*heir);
  cluster_.roster.Touch(*heir->gang);
}

void Moves::Keep() {
  for (auto passage = passages_.begin(); passage != passages_.end();) {
    if (Advance(*passage)) {
      ++passage;
    } else {
      SetHold(*passage, nullptr);
      passage = passages_.erase(passage);
    }
  }
}

void Moves::YieldToPriority() {
  std::optional<int32_t> lowest;
  for (const Passage& passage : passages_) {
    if (passage.hold && passage.priority && (!lowest || passage.priority < lowest)) lowest = passage.priority;
  }
  if (!lowest) return;
  for (Gang* gang : ClaimantsAbove(cluster_, *lowest)) {
    std::vector<Hold*> outranked;
    for (const Passage& passage : passages_) {
      if (passage.hold && passage.hold->queue == gang->queue && passage.priority &&
          passage.priority < gang->rank.priority &&
          std::ranges::count(gang->members, passage.hold, &Member::move_hold) == 0)
        outranked.push_back(passage.hold);
    }
    std::optional<Displacement> displacement = Displace(cluster_, *gang, std::move(outranked));
    if (!displacement) continue;
    for (const Hold* hold : displacement->ended) {
      Passage& passage = *std::ranges::find(passages_, hold, &Passage::hold);
      cluster_.decisions.emplace_back(
          Notice{passage.pod, true, "HoldDisplaced",
                 fmt::format("The place held for the replacement of this pod goes to {}, whose priority is higher",
                             gang->Title())});
      SetHold(passage, nullptr);
    }
    cluster_.holds.Begin(std::move(displacement->hold), cluster_.now);
    cluster_.roster.Touch(*gang);
  }
}

bool Moves::Advance(Passage& passage) {
  if (cluster_.now >= passage.expires) {
    if (passage.hold) {
      cluster_.decisions.emplace_back(
          Notice{passage.pod, true, "HoldExpired",
                 fmt::format("The hold on {} for the replacement of this pod expired after {}",
                             cluster_.ledger.nodes().name(passage.hold->Nodes().front()),
                             FormatDuration(cluster_.now - passage.hold->since))});
    }
    return false;
  }
  const Member* old = cluster_.roster.Find(passage.pod);
  // A companion that finishes, or that Muster itself takes off its node, is not being restarted.
  if (passage.standing_by && old &&
      (old->pod.phase == PodPhase::kSucceeded || old->eviction != Member::Eviction::kNone || old->pending()))
    return false;
  // Unless it is a companion, a pod that counts again is one whose eviction was given up.
  if (old && old->counts()) return passage.standing_by;
  if (!passage.heir.empty() && !cluster_.roster.Find(passage.heir)) passage.heir = {};
  const bool disturbed =
      passage.hold && cluster_.ledger.state(passage.hold->places.front().entry.node).last_change > passage.checked;
  if (std::exchange(passage.standing_by, false) || (disturbed && !HoldStands(cluster_, *passage.hold)))
    FindPlace(passage);
  passage.checked = cluster_.ledger.version();
  return true;
}

void Moves::FindPlace(Passage& passage) {
  const bool lost_one = passage.hold != nullptr;
  SetHold(passage, nullptr);
  Standin standin(passage.replacement, passage.shape);
  Party party{.seats = {{&standin.entry}}, .topology = passage.topology};
  if (const std::optional<NodeId> from = cluster_.ledger.nodes().Find(passage.from)) {
    party.beside = {*from};
    if (!lost_one) party.seats[0].hint = from;
  }
  {
    Trial trial(cluster_.ledger);
    if (Member* old = cluster_.roster.Find(passage.pod)) trial.Lift(old->entry);
    if (!cluster_.placer.Place(party, trial)) return;
  }
  SetHold(passage, &standin.entry);
}

void Moves::SetHold(Passage& passage, const Entry* place) {
  if (passage.hold) cluster_.holds.End(*std::exchange(passage.hold, nullptr), cluster_.now);
  if (place) {
    Hold hold{.kind = Hold::Kind::kMove, .since = cluster_.now, .expires = passage.expires, .queue = QueueOf(passage)};
    Entry& entry = hold.places.emplace_back(passage.replacement, passage.shape).entry;
    entry.node = place->node;
    entry.grants = place->grants;
    passage.hold = &cluster_.holds.Begin(std::move(hold), cluster_.now);
  }
  if (Member* heir = passage.heir.empty() ? nullptr : cluster_.roster.Find(passage.heir)) {
    heir->move_hold = passage.hold;
    if (heir->gang) cluster_.roster.Touch(*heir->gang);
  }
}

void Moves::Match(Gang& gang) {
  if (passages_.empty()) return;
  for (Member* member : gang.members) {
    const bool inherited = member->in_line_since != kNever;
    if (!inherited && member->pending()) Adopt(*member);
    if (!inherited || !member->placed) continue;
    const auto own = std::ranges::find(passages_, member->pod.ref, &Passage::heir);
    if (own != passages_.end()) Arrive(own, *member);
  }
}

void Moves::Arrive(std::list<Passage>::iterator passage, const Member& heir) {
  SetHold(*passage, nullptr);
  const auto companion = [&](const Passage& other) { return other.standing_by && other.gang_key == passage->gang_key; };
  if (std::ranges::none_of(passages_, companion)) {
    passages_.erase(passage);
    return;
  }
  // The gang may yet be restarted, and this pod with it.
  passage->pod = std::exchange(passage->heir, {});
  passage->from = cluster_.ledger.nodes().name(heir.entry.node);
  passage->first_serial = cluster_.roster.next_serial();
  passage->standing_by = true;
}

void Moves::Adopt(Member& member) {
  const Pod& pod = member.pod;
  Passage* found = nullptr;
  for (Passage& passage : passages_) {
    if (passage.standing_by || !passage.heir.empty() || member.serial < passage.first_serial) continue;
    if (passage.pod.ns != pod.ref.ns) continue;
    const bool kin = pod.controller_uid == passage.replacement.controller_uid ||
                     (!passage.gang_key.empty() && passage.gang_key == member.gang->key);
    const bool alike = pod.demands->requests == passage.replacement.demands->requests &&
                       pod.demands->direct_gpus == passage.replacement.demands->direct_gpus;
    if (passage.pod.name == pod.ref.name || (!found && kin && alike)) found = &passage;
  }
  if (!found) return;
  found->heir = pod.ref;
  member.move_hold = found->hold;
  member.in_line_since = found->in_line_since;
}

QueueNode* Moves::QueueOf(const Passage& passage) {
  return ChooseQueue(cluster_, passage.pod.ns, passage.queue, /*is_hint=*/true).queue;
}

void Moves::QueuesChanged() {
  for (Passage& passage : passages_) {
    if (passage.hold) cluster_.holds.MoveTo(*passage.hold, QueueOf(passage), cluster_.now);
  }
}

Time Moves::NextWake() const {
  return passages_.empty() ? kNever : std::ranges::min_element(passages_, {}, &Passage::expires)->expires;
}

}  // namespace muster
