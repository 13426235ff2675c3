#include "engine/turn.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <chrono>
#include <functional>
#include <set>
#include <tuple>
#include <vector>

#include "engine/base/reason.h"
#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/gangs/events.h"
#include "engine/gangs/gang_request.h"
#include "engine/gangs/member.h"
#include "engine/gangs/member_picker.h"
#include "engine/gangs/sync.h"
#include "engine/ledger/holds.h"
#include "engine/placement/group_request.h"
#include "engine/policies/allocate.h"
#include "engine/policies/backfill.h"
#include "engine/policies/repair.h"
#include "engine/policies/replacement.h"
#include "engine/policies/requested_requeue.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/policies/starvation.h"
#include "engine/policies/time_limit.h"
#include "engine/policies/unknown_operator.h"

namespace muster {

class Turns::Turn {
 public:
  Turn(Turns& turns, EquivalenceClass& equivalents, PausedTurn& state)
      : turns_(turns), cluster_(turns.cluster_), equivalents_(equivalents), gang_(equivalents.head()), state_(state) {}

  Outcome Take() {
    if (const std::optional<Reason> reason = DiagnoseMinResources(cluster_, gang_)) return SeekMinResources(*reason);
    if (gang_.phase == GangPhase::kAwaitingAdmission) {
      turns_.applier_.Admit(gang_);
      cluster_.cache.Touch(gang_);
      return Acted{};
    }
    if (cluster_.now < gang_.not_before) {
      if (gang_.phase == GangPhase::kRepairing &&
          turns_.Apply(HoldForRepair(cluster_, gang_, MinimumRequest(cluster_, gang_))))
        return Acted{};
      turns_.Evict(gang_, EvictIfStranded(cluster_, gang_));
      return Sleep({.code = ReasonCode::kBindRefused, .retry_at = gang_.not_before});
    }
    if (gang_.phase != GangPhase::kGrowing) return Complete();
    return gang_.HoldAwaits(Hold::Awaits::kVictims) ? FinishGrowing() : Grow();
  }

 private:
  // Runs one step of the turn, unless an earlier Decide has. True if the turn ends here, with `outcome_`.
  template <typename Action>
  bool Step(Action action) {
    if (++step_ < state_.step) return false;
    if (action()) return true;
    if (cluster_.work.exhausted()) {
      state_.step = step_;
      outcome_ = Paused{};
      return true;
    }
    if (state_.step == step_) state_ = {.changes = state_.changes};
    return false;
  }

  bool Place(Gang& gang, GangRequest& request) {
    const auto backfill = [&] { return turns_.Apply(Backfill(cluster_, gang, request, &state_.placement)); };
    const auto allocate = [&] { return turns_.Apply(Allocate(cluster_, gang, request, &state_.placement)); };
    return BackfillsFirst(cluster_, gang) ? Step(backfill) || Step(allocate) : Step(allocate) || Step(backfill);
  }

  // For what a turn needs again each time that it goes on.
  template <typename Work>
  auto Excused(Work work) {
    const int64_t before = cluster_.work.spent();
    auto result = [&] {
      const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide);
      return work();
    }();
    cluster_.work.Excuse(cluster_.work.spent() - before);
    return result;
  }

  QueueingHint Sleep(const Reason& reason) {
    hint_.Add(cluster_, gang_, reason);
    return std::move(hint_);
  }

  bool OthersMustWait() const {
    return turns_.ordering_ && turns_.ordering_->HoldsUpOthers(gang_.rank.priority, gang_.rank.created);
  }

  // Nothing is evicted for a gang with no pods, which may fit no node. It is admitted where it could preempt or has
  // starved, and its pods then do the rest.
  Outcome SeekMinResources(Reason reason) {
    const bool has_pods = gang_.phase == GangPhase::kStarting;
    if (reason.quota->for_good() || (!has_pods && gang_.phase != GangPhase::kAwaitingAdmission)) return Sleep(reason);
    GangRequest request = has_pods ? MinimumRequest(cluster_, gang_) : GangRequest{};
    for (const auto& [resource, amount] : gang_.wait->min_resources)
      request.quota.Add(resource, amount - request.quota.Find(resource).value_or(0));
    std::optional<Plan> plan = Excused([&] { return turns_.preemption_.MakeRoom(gang_, request, reason); });
    if (has_pods) return turns_.Apply(std::move(plan)) ? Outcome(Acted{}) : Sleep(reason);

    const Time starves_at = StarvesAt(cluster_, gang_);
    if (!plan && cluster_.now < starves_at) {
      hint_.at = starves_at;
      return Sleep(reason);
    }
    gang_.asked_admission_at = gang_.wait->since;
    turns_.applier_.Admit(gang_);
    cluster_.cache.Touch(gang_);
    return Acted{};
  }

  Outcome Complete() {
    GangRequest first = MinimumRequest(cluster_, gang_);
    if (Place(gang_, first)) return std::move(outcome_);
    std::optional<GangRequest> easiest = Excused([&] { return EasiestRequest(cluster_, gang_); });
    if (easiest && Place(gang_, *easiest)) return std::move(outcome_);
    const GangRequest& request = easiest && !gang_.HoldAwaits(Hold::Awaits::kVictims) ? *easiest : first;
    Reason reason = Excused([&] { return Diagnose(cluster_, gang_, request); });
    if (!reason.quota) turns_.applier_.Admit(gang_);
    if (OthersMustWait()) return HoldsUpOthers{};
    if (!equivalents_.key.only &&
        (reason.code == ReasonCode::kConstraintsUnmet || ComesLateToBooking(cluster_, gang_))) {
      // The gangs of a class may differ in labels, in claims' names and in how long they take to stop.
      gang_.singular = true;
      cluster_.cache.Touch(gang_);
      return Acted{};
    }
    if (Step([&] { return BackfillFromClass(request); })) return std::move(outcome_);

    if (gang_.HoldAwaits(Hold::Awaits::kVictims)) {
      if (!Excused([&] { return turns_.preemption_.AwaitsVictims(gang_, request); })) return EndHold();
      reason.code = ReasonCode::kWaitingForVictims;
    } else if (Step([&] { return Preempt(request, reason); }) || Step([&] { return HoldSomething(request); })) {
      return std::move(outcome_);
    }
    if (easiest) hint_.Add(cluster_, gang_, Diagnose(cluster_, gang_, first));
    // Any of its spare members could turn out to complete its minimum.
    const auto unlike = [&](const Member* member) {
      return member->allocation.shape != gang_.members[0]->allocation.shape;
    };
    if (gang_.members.size() > request.members.size() && std::ranges::any_of(gang_.members, unlike)) {
      for (const Member* member : PlaceableMembers(gang_)) hint_.Add({member->allocation.shape});
    }
    turns_.Evict(gang_, EvictIfStranded(cluster_, gang_));
    return Sleep(reason);
  }

  bool Preempt(const GangRequest& request, Reason& reason) {
    // Nobody goes for a gang that is itself about to be evicted.
    return !EvictIfStranded(cluster_, gang_) &&
           turns_.Apply(turns_.preemption_.MakeRoom(gang_, request, reason, &state_.victims));
  }

  Outcome EndHold() {
    turns_.applier_.Apply({.ended = {gang_.hold}});
    return Acted{};
  }

  // The first gang did not fit, but a shorter one behind it may, on held capacity.
  bool BackfillFromClass(const GangRequest& like) {
    if (equivalents_.runtimes.empty() || equivalents_.gangs.size() < 2) return false;
    const Time soonest = cluster_.now + *equivalents_.runtimes.begin();
    if (soonest >= BackfillEnd(cluster_, gang_)) return false;
    const std::optional<Time> latest = LatestBackfillEnd(cluster_, gang_, like);
    if (!latest) return false;
    Time too_long = std::min(*latest + Duration{1}, BackfillEnd(cluster_, gang_));
    for (auto next = equivalents_.gangs.begin(); soonest < too_long && next != equivalents_.gangs.end(); ++next) {
      Gang& other = **next;
      const Time end = other.queued_runtime ? cluster_.now + *other.queued_runtime : kNever;
      if (end >= too_long) continue;
      GangRequest request = MinimumRequest(cluster_, other);
      if (turns_.Apply(Backfill(cluster_, other, request))) return true;
      too_long = end;
    }
    return false;
  }

  // True if the gang got a hold, or a better one.
  bool HoldSomething(const GangRequest& request) {
    const bool starving = gang_.HoldAwaits(Hold::Awaits::kRunningWork);
    if (gang_.phase == GangPhase::kRepairing && !starving) {
      hint_.Add(Event::kOpening);
      if (turns_.Apply(HoldForRepair(cluster_, gang_, request))) return true;
    }
    if (const Time starves_at = StarvesAt(cluster_, gang_); cluster_.now < starves_at) {
      hint_.at = std::min(hint_.at, starves_at);
      if (gang_.lapsed_at) hint_.Add(Event::kOpening);
    } else if (starving || !gang_.hold) {
      Starvation starvation = HoldForStarving(cluster_, turns_.forecaster_, gang_, request, &state_.victims);
      const bool moves = starvation.plan && starvation.plan->hold;
      if (turns_.Apply(std::move(starvation.plan)) && moves) return true;
      hint_.at = std::min(hint_.at, starvation.ask_again_at);
      if (starvation.must_queue) hint_.Add(Event::kRoomForHolds);
      if (starving && starvation.ask_again_at == kNever) hint_.Add(Event::kDeparture);
    }
    if (gang_.hold) hint_.at = std::min(hint_.at, EvictOverruns(cluster_, *gang_.hold, turns_.apply_));
    return false;
  }

  bool PlaceSpares(GangRequest& request) {
    return turns_.Apply(Backfill(cluster_, gang_, request)) || turns_.Apply(Allocate(cluster_, gang_, request));
  }

  Outcome FinishGrowing() {
    GangRequest request = SpareRequest(cluster_, gang_, SparesThatPreempted(cluster_, gang_));
    if (request.members.empty()) return EndHold();
    if (Step([&] { return PlaceSpares(request); })) return std::move(outcome_);
    if (!turns_.preemption_.AwaitsVictims(gang_, request)) return EndHold();
    Reason reason = Diagnose(cluster_, gang_, request);
    reason.code = ReasonCode::kWaitingForVictims;
    return Sleep(reason);
  }

  // Each turn costs a Sync of the whole gang, so a large one grows by many members at a time: by fewer if other queues
  // wait, as their shares are compared only between turns.
  bool GrowByMany(const std::vector<Member*>& spares) {
    constexpr size_t kFew = 32;
    if (spares.size() <= kFew || !gang_.spec.flat()) return false;
    size_t count = spares.size() / (turns_.queue_.Contested(equivalents_) || !gang_.wait->bookings.empty() ? kFew : 4);
    const auto outranked = [&](const Member* member) { return gang_.PriorityOf(*member) < gang_.wait->priority; };
    count = std::min<size_t>(count, std::ranges::find_if(spares, outranked) - spares.begin());
    for (; count > 1; count /= 4) {
      GangRequest request =
          SpareRequest(cluster_, gang_, {spares.begin(), spares.begin() + static_cast<ptrdiff_t>(count)});
      if (Excused([&] { return PlaceSpares(request); })) return true;
    }
    return false;
  }

  Outcome Grow() {
    std::vector<Member*> spares = PlaceableMembers(gang_);
    std::ranges::stable_sort(spares, std::greater(), [&](const Member* member) { return gang_.PriorityOf(*member); });
    if (state_.step == 0 && GrowByMany(spares)) return Acted{};

    MemberPicker picker(gang_, gang_.wait->late, spares);
    std::set<const Shape*> full;
    boost::unordered_flat_set<const Member*> tried;
    std::vector<std::pair<std::vector<Member*>, Reason>> left_out;  // The first of each shape.
    for (Member* member : spares) {
      picker.Reset();
      if (full.contains(&member->shape()) || tried.contains(member) || !picker.Pick(*member)) continue;
      tried.insert(picker.picked().begin(), picker.picked().end());
      if (step_ + 1 < state_.step) {
        // Why it failed before the pause is not kept, so anything wakes the gang.
        ++step_;
        hint_.Add(Event::kOpening);
        continue;
      }
      cluster_.work.SpendScan(4 * gang_.members.size());
      GangRequest request = SpareRequest(cluster_, gang_, picker.picked());
      if (Step([&] { return PlaceSpares(request); })) return std::move(outcome_);
      Reason reason = Diagnose(cluster_, gang_, request);
      if (request.members.size() == 1 && (reason.shortage || reason.quota)) full.insert(&member->shape());
      hint_.Add(cluster_, gang_, reason);
      const auto alike = [member](const auto& other) {
        return other.first[0]->allocation.shape == member->allocation.shape;
      };
      if (left_out.size() < kMostShapesWeighed && std::ranges::none_of(left_out, alike))
        left_out.emplace_back(request.members, std::move(reason));
    }
    if (OthersMustWait()) return HoldsUpOthers{};
    // The hold for its late members is the one hold that it can have.
    if (gang_.hold) left_out.clear();
    for (auto& [members, reason] : left_out) {
      if (Excused([&, &first = members, &why = reason] {
            // This search cannot go on after a pause, so a low setting must not cut it short.
            const WorkMeter::Limit limit(cluster_.work,
                                         std::max(cluster_.settings.work_per_decide, Settings{}.work_per_decide));
            return turns_.Apply(turns_.preemption_.MakeRoomForSpares(gang_, first, why));
          }))
        return Acted{};
      hint_.Add(cluster_, gang_, reason);
    }
    return std::move(hint_);
  }

  Turns& turns_;
  Cluster& cluster_;
  EquivalenceClass& equivalents_;
  Gang& gang_;
  PausedTurn& state_;
  int step_ = 0;
  Outcome outcome_;
  QueueingHint hint_;
};

Turns::Outcome Turns::Take(EquivalenceClass& equivalents, int64_t work) {
  // Some searches cannot keep what they have done. One that gets no further is given twice the work, so many times.
  constexpr int kMostStalls = 5;
  Gang& gang = equivalents.head();
  const std::unique_ptr<PausedTurn> before = std::move(gang.paused);
  PausedTurn fresh{.changes = cluster_.events.changes()};
  PausedTurn& state = before ? *before : fresh;
  const auto position = [&state] { return std::tuple(state.step, state.placement.position(), state.victims.position); };
  const auto position_before = position();
  const int stalls = state.stalls;
  if (!before) gang.search_gave_up = false;

  cluster_.work.Spend(20);
  const WorkMeter::Limit limit(cluster_.work, work << stalls);
  cluster_.placer.picker().TakeGaveUp();
  Outcome outcome = Turn(*this, equivalents, state).Take();
  gang.search_gave_up |= cluster_.placer.picker().TakeGaveUp();
  if (auto* hint = std::get_if<QueueingHint>(&outcome); hint && before && state.changes != cluster_.events.changes()) {
    // What it had ruled out before a pause may have changed since.
    hint->at = std::min(hint->at, cluster_.now + std::chrono::seconds(1));
  }
  if (!std::holds_alternative<Paused>(outcome)) return outcome;

  state.stalls = position() > position_before ? state.stalls : stalls + 1;
  if (state.stalls > kMostStalls) {
    state = {.step = state.step + 1, .changes = state.changes};
    gang.search_gave_up = true;
  }
  gang.paused = std::make_unique<PausedTurn>(std::move(state));
  return outcome;
}

void Turns::Resume(Gang& gang) {
  if (ordering_ || gang.hold) return;
  const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide);
  Reason unused;
  if (gang.phase == GangPhase::kGrowing) {
    const GangRequest request = SpareRequest(cluster_, gang, SparesThatPreempted(cluster_, gang));
    if (!request.members.empty()) Apply(preemption_.MakeRoom(gang, request, unused));
  }
  if (gang.phase != GangPhase::kStarting) return;
  const bool preempting = std::ranges::any_of(gang.wait->required,
                                              [](const Member* member) { return !member->pod.nominated_node.empty(); });
  if (!preempting && cluster_.now < StarvesAt(cluster_, gang)) return;
  const GangRequest request = MinimumRequest(cluster_, gang);
  if (preempting) {
    Apply(preemption_.MakeRoom(gang, request, unused));
  } else if ((QuotaRefusalFor(cluster_, gang, request.quota) || !cluster_.placer.Fits(request.group)) &&
             !DiagnoseMinResources(cluster_, gang)) {
    Apply(HoldForStarving(cluster_, forecaster_, gang, request).plan);
  }
}

void Turns::Review(Gang& gang) {
  if (gang.hold && Apply(EndNeedlessHold(gang))) SetPhase(gang);
  if (gang.vacancies) KeepPlaces(cluster_, gang, apply_);
  EnforceTimeLimit(cluster_, gang, apply_);
  RequeueOnRequest(cluster_, gang, apply_);
  Apply(TellOfUnknownOperator(gang));
  if (!gang.partial()) return;
  if (!gang.queued()) Evict(gang, EvictIfStranded(cluster_, gang));
  Evict(gang, FinishEviction(cluster_, gang));
}

void Turns::Evict(Gang& gang, std::optional<Plan> plan) {
  constexpr Duration kRetry = std::chrono::seconds(30);
  if (plan && !Apply(std::move(plan))) cluster_.cache.TouchAt(gang, cluster_.now + kRetry);
}

}  // namespace muster
