// Moves the fewest small pods that let a waiting gang start.

#include <algorithm>
#include <compare>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/eviction/clearing.h"
#include "engine/eviction/preemption.h"
#include "engine/rescheduling/strategy.h"

namespace muster {
namespace {

// Each search costs O(movable pods).
constexpr int kSearchesPerLook = 32;
constexpr int kSearchesPerGang = 4;

// What pods ask for between them, ordered as by HarderToFit.
struct TotalAsk {
  bool devices = false;
  int64_t gpu_milli = 0;
  int64_t cpu = 0;
  int64_t memory = 0;

  TotalAsk& Add(const Shape& shape) {
    devices |= shape.uses_devices;
    gpu_milli += shape.gpu_milli;
    cpu += shape.Request(kCpuId);
    memory += shape.Request(kMemoryId);
    return *this;
  }
  auto operator<=>(const TotalAsk&) const = default;
};

class DefragmentStrategy final : public Strategy {
 public:
  using Strategy::Strategy;

  Time Look() override {
    std::vector<Gang*> waiting = WaitingGangs();
    if (waiting.empty()) return kNever;
    FindUnits();
    // A look that runs out of searches is taken up by the next, so that hopeless gangs do not hide the rest.
    size_t next = resume_at_ < waiting.size() ? resume_at_ : 0;
    for (searches_ = 0; next < waiting.size() && searches_ < kSearchesPerLook && !units_.empty(); ++next) {
      if (MakeRoomFor(*waiting[next])) FindUnits();
    }
    resume_at_ = next;
    units_.clear();
    return kNever;
  }

 private:
  // Pods that can only move together.
  using Unit = std::vector<Member*>;

  std::vector<Gang*> WaitingGangs() const {
    std::vector<Gang*> gangs;
    for (const auto& [serial, line] : cluster_.waitlist.lines()) {
      if (line->awake || line->gangs.empty()) continue;
      Gang& gang = line->head();
      const bool has_a_way = gang.hold && gang.hold->kind == Hold::Kind::kPreemption;
      if (has_a_way || gang.wait->asks_admission || gang.wait->stage == Stage::kElastic) continue;
      if (cluster_.now >= std::max(gang.wait->since + settings().defragment->after, gang.not_before))
        gangs.push_back(&gang);
    }
    std::ranges::sort(gangs, Line::ByRank{});
    return gangs;
  }

  void FindUnits() {
    units_.clear();
    const auto add = [&](Unit unit) {
      const auto makes_room = [&](const Member* member) {
        return IsMovable(*member) && !member->pod.controller_uid.empty() && !cluster_.evictor.IsPlug(*member);
      };
      if (std::ranges::all_of(unit, makes_room) && mover_.Permits({.pods = unit})) units_.push_back(std::move(unit));
    };
    for (Gang& gang : cluster_.roster.gangs()) {
      if (gang.bound == 0 || gang.wishes().movable != true) continue;
      Unit whole = gang.members;
      std::erase_if(whole, [](const Member* member) { return !member->bound(); });
      if (whole.size() > 1 && gang.counted > gang.terms.min_members) {
        for (Member* member : whole) add({member});
      }
      if (!whole.empty() && std::ssize(whole) <= settings().defragment->max_pods) add(std::move(whole));
    }
  }

  bool MakeRoomFor(Gang& gang) {
    const Lineup lineup = MinimumLineup(cluster_, gang);
    if (lineup.party.AllSeats().empty()) return false;
    std::set<const Gang*> staying = {&gang};
    for (int i = 0; i < kSearchesPerGang; ++i) {
      Move move{.reason = "Defragmented",
                .message = "It is moved to make room for " + gang.Title(),
                .dry_run = settings().defragment->dry_run};
      const Gang* homeless = Search(gang, lineup, staying, move);
      if (!homeless) return move.hold && mover_.Carry(std::move(move));
      staying.insert(homeless);
    }
    return false;
  }

  // Gives the move its pods, their places and the gang's hold, if there are such. Returns a gang that would have to
  // move and has nowhere to go.
  const Gang* Search(Gang& gang, const Lineup& lineup, const std::set<const Gang*>& staying, Move& move) {
    Trial trial(cluster_.ledger);
    QueueTrial queue_trial(cluster_.queues);
    LiftOwnClaims(gang, trial, queue_trial);
    if (cluster_.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible})) return nullptr;
    ++searches_;
    LiftLeaving(cluster_, trial);
    Clearing::Terms no_terms;
    Clearing clearing(cluster_.ledger, cluster_.rankings, cluster_.placer, no_terms);
    TotalAsk whole;
    for (const Seat& seat : lineup.party.AllSeats()) whole.Add(*seat.entry->shape);
    for (const Unit& unit : units_) {
      if (!staying.contains(unit[0]->gang)) Offer(unit, whole, clearing);
    }
    if (clearing.empty() || !clearing.Solve(lineup.party)) return nullptr;
    for (const Blocker* blocker : clearing.chosen()) {
      for (const Entry* entry : clearing.EntriesOf(*blocker)) {
        if (std::ranges::count(move.pods, entry->member) == 0) move.pods.push_back(entry->member);
      }
    }
    if (move.pods.empty() || std::ssize(move.pods) > settings().defragment->max_pods) return nullptr;
    Trial placement(cluster_.ledger);
    if (!cluster_.placer.Place(lineup.party, placement)) return nullptr;
    if (const Gang* homeless = mover_.Plan(move)) return homeless;
    // To the gang this is no different from waiting for the victims of a preemption.
    move.hold = {.kind = Hold::Kind::kPreemption,
                 .gang = &gang,
                 .since = cluster_.now,
                 .expires = cluster_.now + settings().hold_timeout};
    move.hold->Cover(lineup.party.AllSeats());
    return nullptr;
  }

  // Only pods no larger than the whole gang, and for which some other node has room.
  void Offer(const Unit& unit, const TotalAsk& whole, Clearing& clearing) {
    std::vector<Entry*> entries;
    double loss = 0;
    for (Member* member : unit) {
      Entry& entry = member->entry;
      const Ranking& ranking = cluster_.rankings.For(entry.shape);
      if (TotalAsk().Add(*entry.shape) > whole || ranking.room() == ranking.row(entry.node).room) return;
      entries.push_back(&entry);
      // The number of pods counts before their size.
      loss += 1 + static_cast<double>(entry.shape->gpu_milli) / 1e6;
    }
    clearing.Add({.price = {0, loss}, .gang = unit[0]->gang}, entries);
  }

  std::vector<Unit> units_;  // During a look.
  int searches_ = 0;
  size_t resume_at_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> MakeDefragmentStrategy(Strategy::Context context) {
  return std::make_unique<DefragmentStrategy>(context);
}

}  // namespace muster
