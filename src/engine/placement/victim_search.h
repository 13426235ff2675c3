#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/base/ids.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/placement/group_request.h"
#include "engine/placement/placer.h"
#include "engine/placement/victim_pool.h"
#include "engine/placement/victims.h"

namespace muster {

// Finds the cheapest victims without which a group fits, and no more than it needs. It knows nothing of why they might
// go. The policy must outlive it.
class VictimSearch {
 public:
  // `memo` may be null. It is right only for a policy whose prices depend on nothing but the node.
  VictimSearch(Placer& placer, VictimPolicy& policy, OfferMemo* memo = nullptr)
      : placer_(placer),
        ledger_(placer.ledger()),
        policy_(policy),
        memo_(memo),
        pool_(placer, policy),
        placed_(ledger_) {}

  // Once only. On success, for as long as this object lives, the victims are lifted from the ledger and the group's
  // pods are charged in their places. If it fails because the work ran out, `progress` says where.
  bool Solve(const GroupRequest& group, VictimProgress* progress = nullptr);
  const std::vector<Victim*>& Chosen() { return pool_.Chosen(); }
  // After a failure for plain lack of room: how many pods of a shape would fit with every victim gone.
  const std::optional<ShapeCount>& reach() const { return reach_; }

 private:
  std::optional<size_t> CheapestScope(const GroupRequest& group, const std::vector<std::vector<NodeId>>& scopes);
  bool Clear(const GroupRequest& group, Scope scope);
  void TakeAgain();
  bool MakeRoomPodByPod(const GroupRequest& group, Scope scope);
  size_t MakeRoom(std::span<const PodRequest> pods, Scope scope);
  bool ReachesAll(Scope scope);
  bool TakeUntilFits(const GroupRequest& group, Scope scope);
  bool MeetTerms();
  bool Reprieve(const GroupRequest& group, Scope scope);
  bool Fits(const GroupRequest& group, Scope scope);
  void NoteNodes(const GroupRequest& group);
  bool PlaceWhereFound(const GroupRequest& group, Scope scope, Transaction& txn);

  Placer& placer_;
  Ledger& ledger_;
  VictimPolicy& policy_;
  OfferMemo* memo_;
  VictimProgress* progress_ = nullptr;
  VictimPool pool_;
  Transaction placed_;
  std::vector<NodeId> found_;  // Where the group's pods last fitted, by their order in the request.
  std::vector<ShapeCount> shapes_;
  bool plain_ = false;  // Equal pods with no constraints or subgroups: counting room says all.
  std::optional<ShapeCount> reach_;
};

}  // namespace muster
