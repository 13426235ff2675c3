#include "engine/rescheduling/mover.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/gangs/terms.h"

namespace muster {
namespace {

// Whether the pods' queue would let their replacements start.
bool QueueTakesBack(Cluster& cluster, const std::vector<Member*>& pods) {
  const Gang& gang = *pods[0]->gang;
  if (!ChooseQueue(cluster, pods[0]->pod.ref.ns, gang.queue->name, /*is_hint=*/false).refusal.empty()) return false;
  Quota quota;
  for (const Member* member : pods) quota.Add(member->entry, cluster.ledger);
  Usage usage;
  usage.Add(Account::kUsed, quota);
  QueueTrial trial(cluster.queues);
  trial.Lift(gang.queue, usage);
  return !cluster.queues.Refusal(*gang.queue, {quota, /*pinned=*/false, /*after_drain=*/true});
}

}  // namespace

bool IsMovable(const Member& member) {
  return member.ours && member.bound() && !member.draws_on_reservation && member.gang->wishes().movable == true;
}

Proposal Mover::ProposalFor(const Move& move) const {
  const Rescheduling& settings = cluster_.settings.rescheduling;
  Proposal proposal{.breaks_minimums = move.urgency == Move::Urgency::kBadGpu};
  if (move.urgency != Move::Urgency::kBadGpu) proposal.per_minute = settings.max_evictions_per_minute;
  if (move.urgency == Move::Urgency::kOptional) proposal.cool_down = settings.cool_down;
  for (Member* member : move.pods) {
    std::string message = move.message;
    if (const auto place = move.places.find(member); place != move.places.end()) {
      message += fmt::format(". A place on {} {} held for its replacement",
                             cluster_.ledger.nodes().name(place->second.entry.node), move.dry_run ? "would be" : "is");
    }
    proposal.victims.push_back({member, move.reason, std::move(message)});
  }
  return proposal;
}

bool Mover::Permits(const Move& move) const {
  const auto spared = [&](const Member* member) { return !member->ours || cluster_.now < member->gang->spared_until; };
  return std::ranges::none_of(move.pods, spared) && cluster_.evictor.Permits(ProposalFor(move), cluster_.now);
}

const Gang* Mover::Plan(Move& move, Scope scope) {
  move.places.clear();
  std::vector<Member*> pods = move.pods;
  std::erase_if(pods, [](const Member* member) { return member->pod.controller_uid.empty(); });
  std::ranges::stable_sort(
      pods, [](const Member* a, const Member* b) { return HarderToFit(*a->entry.shape, *b->entry.shape); });
  const Gang* homeless = nullptr;
  {
    Trial trial(cluster_.ledger);
    for (Member* member : move.pods) trial.Lift(member->entry);
    while (!pods.empty() && !homeless) {
      const Gang* gang = pods[0]->gang;
      const auto others =
          std::ranges::stable_partition(pods, [&](const Member* member) { return member->gang == gang; });
      if (!PlaceGang(move, {pods.begin(), others.begin()}, scope, trial)) homeless = gang;
      pods.erase(pods.begin(), others.begin());
    }
  }
  if (homeless) move.places.clear();
  return homeless;
}

bool Mover::PlaceGang(Move& move, const std::vector<Member*>& pods, Scope scope, Trial& trial) {
  const Gang& gang = *pods[0]->gang;
  Party party{.topology = gang.wishes().topology};
  std::set<NodeId> beside;
  for (const Member* member : gang.members) {
    if (member->bound() && member->entry.charged) beside.insert(member->entry.node);
  }
  party.beside.assign(beside.begin(), beside.end());
  for (const Member* member : pods) {
    Standin& standin = move.places.try_emplace(member, ReplacementFor(*member), member->entry.shape).first->second;
    party.seats.push_back({&standin.entry});
  }
  return QueueTakesBack(cluster_, pods) && cluster_.placer.Place(party, trial, scope);
}

bool Mover::Carry(Move move) {
  if (!Permits(move) || (move.urgency == Move::Urgency::kOptional && move.places.size() < move.pods.size()))
    return false;
  Proposal proposal = ProposalFor(move);
  if (move.dry_run) {
    for (const Proposal::Victim& victim : proposal.victims)
      TellOnce({victim.member->pod.ref, false, move.reason + "DryRun", "It would be evicted. " + victim.message});
    return true;
  }
  proposal.hold = std::move(move.hold);
  if (!cluster_.evictor.Carry(std::move(proposal), cluster_.now)) return false;
  // The evictions leave the engine only after this, behind any taints for the holds.
  for (const Member* member : move.pods) {
    if (!move.keeps_place || member->pod.controller_uid.empty()) continue;
    const auto place = move.places.find(member);
    moves_.Begin(*member, place == move.places.end() ? nullptr : &place->second.entry);
    if (move.urgency == Move::Urgency::kBadGpu) moves_.CoverCompanions(*member);
  }
  return true;
}

void Mover::TellOnce(Notice notice) {
  if (told_[notice.about.uid].insert(notice.reason).second) cluster_.decisions.emplace_back(std::move(notice));
}

}  // namespace muster
