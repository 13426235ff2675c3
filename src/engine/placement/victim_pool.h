#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/shape.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/placement/placer.h"
#include "engine/placement/victims.h"

namespace muster {

// The victims that one search has come across, and which of them it has chosen. A node's victims are listed when the
// search first looks at it. Those that are chosen are lifted from the ledger for as long as the pool lives.
class VictimPool {
 public:
  // The cheapest way to gain room on one node.
  struct Offer {
    Price price;  // For each pod gained.
    boost::container::small_vector<Victim*, 8> victims;
  };

  VictimPool(Placer& placer, VictimPolicy& policy)
      : placer_(placer), ledger_(placer.ledger()), policy_(policy), txn_(ledger_) {}

  // For a pod that does not fit the node as it is, and up to `missing` like it.
  std::optional<Offer> OfferOn(NodeId node, const Allocation& pod, bool constrained, int64_t missing);
  // By amounts alone, how many pods of the shape the node could take with all its victims gone.
  int RoomWithoutVictims(NodeId node, const Shape& shape);
  // Cheapest first. With no scope, those on no node too.
  std::vector<Victim*> All(Scope scope);
  Victim* Find(NodeId node, uint64_t key);

  // False if the policy does not allow it.
  bool Take(Victim& victim);
  void Return(Victim& victim);
  // Takes a victim that was allowed before.
  void Retake(Victim& victim);
  void ReturnAll();
  const std::vector<Victim*>& Chosen();

 private:
  class Probe;
  struct Presence {
    Victim* victim = nullptr;
    Allocation* allocation = nullptr;
  };
  struct OnNode {
    std::vector<Presence> presences;
    bool listed = false;
  };

  void Add(Victim victim);
  std::span<const Presence> On(NodeId node);
  static boost::container::small_vector<Allocation*, 8> Charged(const Victim& victim);

  Placer& placer_;
  Ledger& ledger_;
  VictimPolicy& policy_;
  std::deque<Victim> victims_;
  std::unordered_map<NodeId, OnNode> by_node_;
  bool others_listed_ = false;
  std::vector<Victim*> chosen_;
  std::vector<Victim*> barred_;
  boost::unordered_flat_map<const Allocation*, int> lifts_;
  Transaction txn_;
};

inline bool Cheaper(const Victim* a, const Victim* b) {
  return std::tie(a->price, a->key) < std::tie(b->price, b->key);
}

}  // namespace muster
