#pragma once

#include <list>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/policies/shared/forecast.h"

namespace muster {

// Finds nodes for some of a reservation's places, with the ledger as it will be at the reservation's time.
class BookingSearch {
 public:
  // `wanted` are among the booking's places.
  BookingSearch(Cluster& cluster, const Booking& booking, const std::vector<Booking::Place*>& wanted);

  // Each of these gives a node for every place, or nothing.
  // On nodes that others have booked for other times, which idles no more of them; else on free capacity.
  std::optional<std::vector<NodeId>> OnIdleNodes();
  // Wherever all that is there will have gone, or can be made to. Costs O(pods).
  std::optional<std::vector<NodeId>> OnClearableNodes();
  // Where running work will end soonest. The reservation cannot be sure of such a place.
  std::optional<std::vector<NodeId>> BehindRunningWork(Forecaster& forecaster);

  // Whether a search failed only for lack of work. Each has twice as much for each of the booking's pauses.
  bool ran_out() const { return ran_out_; }
  // Whether some place could be on nodes of another GPU route than that of `group`.
  bool has_several_routes() const { return has_several_routes_; }
  const GroupRequest& group() const { return group_; }
  // The lent reservations that it had to leave room for, as no hold names them.
  const std::set<std::string>& lent_rivals() const { return lent_rivals_; }

 private:
  void LiftOtherTimes(NodeId node, Transaction& txn);
  void LiftClearable(NodeId node, Transaction& txn);
  std::optional<std::vector<NodeId>> Place(Scope scope);
  std::optional<std::vector<NodeId>> PlaceAcrossRoutes(Scope scope);
  std::vector<NodeId> Found() const;

  Cluster& cluster_;
  const Booking& booking_;
  const std::vector<Booking::Place*> wanted_;
  std::list<Placeholder> placeholders_;
  std::optional<std::vector<NodeId>> suited_;  // For a class that the nodes' filter does not know.
  GroupRequest group_;
  std::set<std::string> lent_rivals_;
  bool has_several_routes_ = false;
  bool ran_out_ = false;
  Transaction txn_;  // Last, as it refers to the placeholders.
};

}  // namespace muster
