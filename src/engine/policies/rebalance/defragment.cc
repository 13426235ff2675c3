// Moves the fewest small pods that let a waiting gang start.

#include <algorithm>
#include <compare>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/shape.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_request.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/group_request.h"
#include "engine/placement/victim_search.h"
#include "engine/placement/victims.h"
#include "engine/policies/plan.h"
#include "engine/policies/rebalance/strategy.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/policies/shared/in_the_way.h"
#include "engine/policies/shared/move.h"
#include "model/time.h"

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

// Pods that may be moved for one gang: no larger than it, and with room for them on some other node.
class MovablePods final : public VictimPolicy {
 public:
  MovablePods(Cluster& cluster, const Mover& mover, const GroupRequest& group, const std::set<const Gang*>& staying)
      : cluster_(cluster), mover_(mover), listed_(staying) {
    for (const PodRequest& pod : group.AllPods()) whole_.Add(*pod.allocation->shape);
  }

  void ListVictims(Allocation& allocation, const Add& add) override {
    const Member* member = MemberOf(allocation);
    if (member && member->Draining(cluster_.now)) return add({.key = 2 * member->serial, .allocations = {&allocation}});
    if (!member || !IsMovable(*member) || !listed_.insert(member->gang).second) return;
    const Gang& gang = *member->gang;
    const std::vector<Member*> bound = BoundMembersOf(gang);
    if (bound.size() > 1 && gang.counted > gang.spec.min_members()) {
      for (Member* spare : bound) Offer({spare}, 2 * spare->serial, add);
    }
    if (std::ssize(bound) <= cluster_.settings.rescheduling.defragment->max_pods)
      Offer(bound, 2 * gang.rank.serial + 1, add);
  }

 private:
  void Offer(const std::vector<Member*>& pods, uint64_t key, const Add& add) {
    const Rescheduling::Victims& victims = cluster_.settings.rescheduling.defragment->victims;
    Victim victim{.price = {PlaceInOrder(cluster_, victims, *pods[0]), 0}, .key = key};
    for (Member* member : pods) {
      const Shape& shape = member->shape();
      if (!IsMovable(*member) || !IsAmong(victims, *member) || member->pod.controller_uid.empty() ||
          cluster_.eviction_limits.IsPlug(*member) || TotalAsk().Add(shape) > whole_)
        return;
      // What the search has lifted or placed so far makes this inexact, but the move is checked in the end.
      const int here = cluster_.placer.rankings().At(member->allocation.shape, member->allocation.node).room;
      if (cluster_.placer.rankings().Room(member->allocation.shape, nullptr, here + 1) <= here) return;
      victim.allocations.push_back(&member->allocation);
      // The number of pods counts before their size.
      victim.price.loss += 1 + static_cast<double>(shape.gpu_milli) / 1e6;
    }
    if (mover_.Permits({.pods = pods})) add(std::move(victim));
  }

  Cluster& cluster_;
  const Mover& mover_;
  std::set<const Gang*> listed_;
  TotalAsk whole_;
};

class DefragmentStrategy final : public Strategy {
 public:
  using Strategy::Strategy;

  Time Look() override {
    const auto movable = [](const Gang& gang) { return gang.bound > 0 && gang.wishes().movable == true; };
    const std::vector<Gang*> waiting = WaitingGangs();
    if (waiting.empty() || std::ranges::none_of(cluster_.cache.gangs(), movable)) return kNever;
    // A look that runs out of searches is taken up by the next, so that hopeless gangs do not hide the rest.
    size_t next = resume_at_ < waiting.size() ? resume_at_ : 0;
    for (searches_ = 0; next < waiting.size() && searches_ < kSearchesPerLook && !cluster_.work.exhausted(); ++next)
      MakeRoomFor(*waiting[next]);
    resume_at_ = next;
    return kNever;
  }

 private:
  std::vector<Gang*> WaitingGangs() const {
    std::vector<Gang*> gangs = StillWaiting(cluster_, unplaced_gangs_());
    std::erase_if(gangs,
                  [this](const Gang* gang) { return cluster_.now < gang->wait->since + settings().defragment->after; });
    return gangs;
  }

  bool MakeRoomFor(Gang& gang) {
    const GangRequest request = MinimumRequest(cluster_, gang);
    if (request.group.AllPods().empty()) return false;
    std::set<const Gang*> staying = {&gang};
    for (int i = 0; i < kSearchesPerGang; ++i) {
      Move move{.reason = "Defragmented",
                .message = "It is moved to make room for " + gang.Title(),
                .dry_run = settings().defragment->dry_run};
      const Gang* homeless = Search(gang, request, staying, move);
      if (!homeless) return move.hold && mover_.Propose(std::move(move));
      staying.insert(homeless);
    }
    return false;
  }

  // Gives the move its pods, their places and the gang's hold, if there are such. Returns a gang that would have to
  // move and has nowhere to go.
  const Gang* Search(Gang& gang, const GangRequest& request, const std::set<const Gang*>& staying, Move& move) {
    Transaction txn(cluster_.ledger);
    LiftOwnHolds(cluster_, gang, txn);
    if (QuotaRefusalFor(cluster_, gang, request.quota)) return nullptr;
    ++searches_;
    MovablePods movable(cluster_, mover_, request.group, staying);
    VictimSearch search(cluster_.placer, movable);
    if (!search.Solve(request.group)) return nullptr;
    for (const Victim* victim : search.Chosen()) {
      for (const Allocation* allocation : victim->allocations) {
        Member* member = MemberOf(*allocation);
        if (member->bound() && std::ranges::count(move.pods, member) == 0) move.pods.push_back(member);
      }
    }
    if (move.pods.empty() || std::ssize(move.pods) > settings().defragment->max_pods) return nullptr;
    if (const Gang* homeless = mover_.FindPlaces(move)) return homeless;
    // To the gang this is no different from waiting for the victims of a preemption.
    move.hold = HoldFor(cluster_, gang, Hold::Label::kPreemption, Hold::Awaits::kVictims,
                        cluster_.now + settings().hold_timeout);
    Cover(*move.hold, request.group);
    return nullptr;
  }

  int searches_ = 0;
  size_t resume_at_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> MakeDefragmentStrategy(const Strategy::Context& context) {
  return std::make_unique<DefragmentStrategy>(context);
}

}  // namespace muster
