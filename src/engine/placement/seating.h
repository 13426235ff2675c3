#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/placement/party.h"
#include "engine/placement/ranking.h"

namespace muster {

// What every rule says about one pod. Valid until the ledger changes.
class Checks {
 public:
  Checks(const Ledger& ledger, const Entry& entry);

  bool empty() const { return checks_.empty(); }
  const std::string& problem() const { return problem_; }
  std::string_view Refusal(NodeId node) const;
  bool Allow(NodeId node) const { return problem_.empty() && Refusal(node).empty(); }
  int Room(NodeId node) const;
  Merit MeritOf(const Ranking& ranking, NodeId node, int pods_to_place) const;
  void Grant(NodeId node, Grants& grants) const;

 private:
  std::vector<std::unique_ptr<NodeCheck>> checks_;
  std::string problem_;
};

// Puts seats on nodes within a scope, with no thought for topology. What it places is charged to the trial.
class Seating {
 public:
  Seating(Ledger& ledger, Rankings& rankings, const Packing& packing)
      : ledger_(ledger), rankings_(rankings), packing_(packing) {}

  // Places the seat on this very node, if it may go there.
  bool SeatAt(Entry& entry, NodeId node, Trial& trial);
  // The same on the best node, for a pod with no gang around it.
  bool SeatAlone(Entry& entry, int followers, Scope scope, Trial& trial);
  // One seat after another, the hardest first, each on the best node and on as few nodes as that gives. `own` is
  // where the gang already is, and grows. Returns the seats that found no node, leaving the others placed.
  // Seats that need no device go outside `scope`, but within `outer`, rather than take GPU nodes' CPU.
  std::vector<Seat> Greedy(std::vector<Seat> seats, Scope scope, Scope outer, std::vector<NodeId>& own, Trial& trial,
                           int followers = 0);
  // All seats or none, for when the order of Greedy was to blame: other orders, then backtracking of bounded size.
  bool Search(std::vector<Seat> seats, Scope scope, Trial& trial);

  // Counts the nodes looked at, so that callers can bound their own searches.
  int64_t work() const { return work_; }

 private:
  class Backtracker;
  std::vector<Seat> InOrder(std::vector<Seat> seats, int followers, Scope scope, Scope outer, std::vector<NodeId>& own,
                            Trial& trial);
  bool InOtherOrders(std::vector<Seat> seats, Scope scope, Trial& trial);
  std::optional<Merit> Best(const Entry& entry, const Checks& checks, int pods_to_place, Scope scope);
  std::optional<NodeId> Choose(const Entry& entry, const Checks& checks, int pods_to_place, Scope scope, Scope outer,
                               const std::vector<NodeId>& own);
  void Put(Entry& entry, NodeId node, const Checks& checks, Trial& trial);

  Ledger& ledger_;
  Rankings& rankings_;
  const Packing& packing_;
  int64_t work_ = 0;
};

// Hardest to fit first; equal shapes stay together and in order.
void SortSeats(std::vector<Seat>& seats);

// Asks for GPUs or other devices, by a request or by a claim.
bool UsesDevices(const Entry& entry);

}  // namespace muster
