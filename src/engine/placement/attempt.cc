// Placer::Search: one machine, else the tightest domain, else the fewest nodes.

#include <algorithm>
#include <climits>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "engine/placement/domains.h"
#include "engine/placement/placer.h"

namespace muster {
namespace {

// Domains tried at a level that is only a matter of preference.
constexpr size_t kMostOptionalTries = 8;
// Nodes looked at for one party, after which no further domain is tried.
constexpr int64_t kMostWork = 5'000'000;

bool WeighsOtherPods(const Seat& seat) {
  const Relations* relations = seat.entry->pod->relations.get();
  if (!relations) return false;
  const auto weighed = [](const PodAffinityTerm& term) { return term.weight > 0; };
  return std::ranges::any_of(relations->affinity, weighed) || std::ranges::any_of(relations->anti_affinity, weighed) ||
         !relations->spread.empty();
}

std::pair<int64_t, size_t> Bulk(const Party& party) {
  const std::vector<Seat> seats = party.AllSeats();
  int64_t gpu_milli = 0;
  for (const Seat& seat : seats) gpu_milli += seat.entry->shape->gpu_milli;
  return {gpu_milli, seats.size()};
}

}  // namespace

// The search for one party's place within one scope.
class Placer::Attempt {
 public:
  Attempt(Placer& placer, const Party& party, std::vector<NodeId>& own, Trial& trial)
      : placer_(placer),
        party_(party),
        own_(own),
        trial_(trial),
        seats_(party.AllSeats()),
        work_limit_(placer.seating_.work() + kMostWork) {
    std::ranges::copy_if(seats_, std::back_inserter(core_), [](const Seat& seat) { return UsesDevices(*seat.entry); });
    if (core_.empty()) core_ = seats_;
    shapes_ = CountShapes(core_);
    for (const Party& part : party.parts) parts_.push_back(&part);
    std::ranges::stable_sort(parts_, std::greater(), [](const Party* part) { return Bulk(*part); });
  }

  bool Run(Scope scope) {
    const Domains* required = placer_.topology_.Required(party_.topology);
    const Domains* preferred = placer_.topology_.Preferred(party_.topology);
    if (Tighten(preferred ? preferred : required, required, scope)) return true;
    if (preferred) {
      if (InOneDomain(*preferred, required, required, scope, /*only_liked=*/false)) return true;
      if (Tighten(required, required, scope)) return true;
    }
    if (!required) return Anywhere(scope);
    for (const int domain : Candidates(*required, scope, /*only_liked=*/false, /*must=*/true)) {
      const std::vector<NodeId> nodes = Intersection(required->nodes[domain], scope);
      if (Anywhere(&nodes)) return true;
      if (placer_.seating_.work() > work_limit_) break;
    }
    return false;
  }

 private:
  // One machine, else one domain of the narrowest level that lies within a domain of `bound`.
  bool Tighten(const Domains* bound, const Domains* required, Scope scope) {
    const bool lone = seats_.size() == 1 && party_.beside.empty();
    if (lone || std::ranges::any_of(seats_, WeighsOtherPods)) return false;
    if (party_.beside.empty() && OnOneMachine(bound, required, scope)) return true;
    return std::ranges::any_of(placer_.topology_.Levels(), [&](const Domains* level) {
      return InOneDomain(*level, bound, required, scope, /*only_liked=*/true);
    });
  }

  bool OnOneMachine(const Domains* bound, const Domains* required, Scope scope) {
    const Ranking& ranking = placer_.rankings_.For(shapes_[0].shape);
    const int pods = shapes_[0].count;
    std::vector<Merit> machines;
    const int wanted = pods + party_.followers;
    if (!scope && !bound && shapes_.size() == 1 && ClaimRooms().empty()) {
      const std::optional<Merit> best = ranking.Best(wanted);
      if (best && ranking.row(best->node).room >= pods) machines.push_back(*best);
    } else {
      const int liked = LeastDislike(scope);
      ForEachNode(scope, placer_.ledger_.nodes().size(), [&](NodeId node) {
        if (ranking.row(node).room < pods || ranking.row(node).dislike > liked || !HoldsCore(node)) return;
        if (!ClaimRooms().empty() && ClaimRooms()[Index(node)] < std::ssize(core_)) return;
        if (bound && bound->of_node[Index(node)] == Domains::kNone) return;
        machines.push_back(ranking.MeritOf(node, wanted, ClaimRooms().empty() ? INT_MAX : ClaimRooms()[Index(node)]));
      });
      std::ranges::sort(machines);
      machines.resize(std::min(machines.size(), kMostOptionalTries));
    }
    return std::ranges::any_of(machines, [&](const Merit& machine) { return Within({machine.node}, required, scope); });
  }

  bool HoldsCore(NodeId node) const {
    const Amounts& free = placer_.ledger_.state(node).free.amounts;
    return std::ranges::all_of(shapes_[0].shape->requests, [&](const Need& need) {
      double sum = 0;
      for (const auto& [shape, count] : shapes_) sum += static_cast<double>(shape->Request(need.resource)) * count;
      return sum <= static_cast<double>(free[need.resource]);
    });
  }

  bool InOneDomain(const Domains& level, const Domains* bound, const Domains* required, Scope scope, bool only_liked) {
    size_t tries = 0;
    for (const int domain : Candidates(level, scope, only_liked, /*must=*/false)) {
      const std::vector<NodeId> nodes = Intersection(level.nodes[domain], scope);
      if (bound && CommonDomain(*bound, nodes) == Domains::kNone) continue;
      if (Within(Narrowed(&nodes).value_or(nodes), required, scope)) return true;
      if (++tries == kMostOptionalTries) break;
    }
    return false;
  }

  // The core on `nodes`, and the other seats near it.
  bool Within(const std::vector<NodeId>& nodes, const Domains* required, Scope scope) {
    if (!required) return FillNear(nodes, scope);
    const int domain = CommonDomain(*required, nodes);
    const int home = HomeDomain(*required, party_.beside);
    if (domain == Domains::kNone || (home != Domains::kNone && home != domain)) return false;
    const std::vector<NodeId> outer = Intersection(required->nodes[domain], scope);
    return FillNear(nodes, &outer);
  }

  // Seats that need no device and are better off elsewhere go to the nearest nodes that have no GPUs to strand.
  bool FillNear(const std::vector<NodeId>& nodes, Scope outer) {
    const auto helper = std::ranges::find_if(seats_, [](const Seat& seat) { return !UsesDevices(*seat.entry); });
    if (helper == seats_.end() || core_.size() == seats_.size()) return Fill(&nodes, outer);
    for (const Domains* level : placer_.topology_.Levels()) {
      if (CommonDomain(*level, nodes) == Domains::kNone) continue;
      const std::vector<NodeId> around = Intersection(Neighbours(*level, nodes), outer);
      const Ranking& ranking = placer_.rankings_.For(helper->entry->shape);
      const int liked = ranking.Best(1).value_or(Merit{}).dislike;
      const auto spare = [&](NodeId node) { return ranking.row(node).room > 0 && ranking.row(node).dislike <= liked; };
      if (std::ranges::any_of(around, spare) && Fill(&nodes, &around)) return true;
    }
    return Fill(&nodes, outer);
  }

  // Narrowest first, with the party's preferred level last.
  std::vector<const Domains*> LevelsOfInterest() {
    std::vector<const Domains*> levels = placer_.topology_.Levels();
    const Domains* preferred = placer_.topology_.Preferred(party_.topology);
    if (preferred && std::ranges::count(levels, preferred) == 0) levels.push_back(preferred);
    return levels;
  }

  // A gang that already spans several domains keeps to those.
  bool AmongOwn(Scope scope) {
    if (party_.beside.empty() || std::ranges::any_of(seats_, WeighsOtherPods)) return false;
    return std::ranges::any_of(LevelsOfInterest(), [&](const Domains* level) {
      const std::vector<NodeId> near = Intersection(Neighbours(*level, party_.beside), scope);
      return LeastDislike(&near) <= LeastDislike(scope) && Fill(&near, scope);
    });
  }

  bool Anywhere(Scope scope) {
    if (AmongOwn(scope)) return true;
    const bool gathers = seats_.size() > 1 && std::ranges::none_of(seats_, WeighsOtherPods);
    const std::optional<std::vector<NodeId>> narrow = gathers ? Narrowed(scope) : std::nullopt;
    if ((narrow && Fill(&*narrow, scope)) || Fill(scope, scope) || FollowAffinity(scope)) return true;
    return party_.parts.empty() && placer_.seating_.Search(party_.seats, scope, trial_);
  }

  // The first member of a gang that must stay together by affinity picks the domain for all, so try each.
  bool FollowAffinity(Scope scope) {
    for (const Seat& seat : seats_) {
      if (!seat.entry->pod->relations || seats_.size() == 1) continue;
      for (const PodAffinityTerm& term : seat.entry->pod->relations->affinity) {
        if (term.weight > 0) continue;
        const Domains& level = placer_.topology_.Labelled(term.topology_key);
        for (const int domain : Candidates(level, scope, /*only_liked=*/false, /*must=*/false)) {
          const std::vector<NodeId> nodes = Intersection(level.nodes[domain], scope);
          if (Fill(&nodes, &nodes)) return true;
          if (placer_.seating_.work() > work_limit_) break;
        }
        return false;
      }
    }
    return false;
  }

  bool Fill(Scope scope, Scope outer) {
    const size_t mark = trial_.mark();
    const size_t own = own_.size();
    const bool placed =
        std::ranges::all_of(parts_,
                            [&](const Party* part) { return Attempt(placer_, *part, own_, trial_).Run(scope); }) &&
        placer_.seating_.Greedy(party_.seats, scope, outer, own_, trial_, party_.followers).empty();
    if (placed) return true;
    trial_.RollBack(mark);
    own_.resize(own);
    return false;
  }

  // Closeness never costs a node preference: only the nodes that the core likes best count towards it.
  int LeastDislike(Scope scope) {
    const Ranking& ranking = placer_.rankings_.For(shapes_[0].shape);
    const std::vector<int>& claim_rooms = ClaimRooms();
    if (!scope && claim_rooms.empty()) return ranking.Best(1).value_or(Merit{}).dislike;
    int least = INT_MAX;
    ForEachNode(scope, claim_rooms.size(), [&](NodeId node) {
      const bool open = ranking.row(node).room > 0 && (claim_rooms.empty() || claim_rooms[Index(node)] > 0);
      if (open) least = std::min<int>(least, ranking.row(node).dislike);
    });
    return least;
  }

  // By node, about how many of the core's first seat its devices could serve. Empty if that seat has no claim. Seats
  // may differ in their claims, so this guides the search but rules no domain out.
  const std::vector<int>& ClaimRooms() {
    const Pod& pod = *core_[0].entry->pod;
    if (!claim_rooms_.empty() || !pod.relations || pod.relations->device_claims.empty()) return claim_rooms_;
    const Checks checks(placer_.ledger_, *core_[0].entry);
    const Ranking& ranking = placer_.rankings_.For(core_[0].entry->shape);
    ForEachNode(nullptr, placer_.ledger_.nodes().size(), [&](NodeId node) {
      claim_rooms_.push_back(ranking.row(node).room > 0 && checks.Allow(node) ? checks.Room(node) : 0);
    });
    return claim_rooms_;
  }

  // Room in each domain of the level. The last item is for nodes in none.
  std::vector<int64_t> RoomByDomain(const Domains& level, const ShapeRef& shape, Scope scope, int most_dislike,
                                    std::span<const int> most_rooms = {}) {
    const Ranking& ranking = placer_.rankings_.For(shape);
    std::vector<int64_t> rooms(level.nodes.size() + 1);
    ForEachNode(scope, level.of_node.size(), [&](NodeId node) {
      const Ranking::Row& row = ranking.row(node);
      if (row.room == 0) return;
      const int domain = level.of_node[Index(node)];
      const int room = most_rooms.empty() ? row.room : std::min(row.room, most_rooms[Index(node)]);
      if (row.dislike <= most_dislike) (domain == Domains::kNone ? rooms.back() : rooms[domain]) += room;
    });
    return rooms;
  }

  // The domains that have room for the core, tightest first; only the gang's own if it is already somewhere.
  std::vector<int> Candidates(const Domains& level, Scope scope, bool only_liked, bool must) {
    const int home = must ? HomeDomain(level, party_.beside) : CommonDomain(level, party_.beside);
    if (home == Domains::kNone && !must && !party_.beside.empty()) return {};
    const std::vector<int64_t> liked = RoomByDomain(level, shapes_[0].shape, scope, LeastDislike(scope), ClaimRooms());
    std::vector<int> domains;
    for (int i = 0; i < std::ssize(level.nodes); ++i) {
      if ((home == Domains::kNone || home == i) && (!only_liked || liked[i] >= shapes_[0].count)) domains.push_back(i);
    }
    for (const ShapeCount& item : shapes_) {
      if (domains.empty()) break;
      if (only_liked && &item == shapes_.data()) continue;
      const std::vector<int64_t> rooms = RoomByDomain(level, item.shape, scope, INT_MAX);
      std::erase_if(domains, [&](int domain) { return rooms[domain] < item.count; });
    }
    const int64_t wanted = shapes_[0].count + party_.followers;
    std::ranges::stable_sort(
        domains, {}, [&](int domain) { return liked[domain] >= wanted ? liked[domain] : INT64_MAX - liked[domain]; });
    return domains;
  }

  // The fewest domains of each level, from the widest down, that have room for the core. Nothing if that is all.
  std::optional<std::vector<NodeId>> Narrowed(Scope scope) {
    std::optional<std::vector<NodeId>> narrow;
    std::vector<const Domains*> levels = LevelsOfInterest();
    if (levels.empty() || !party_.beside.empty()) return narrow;
    const int liked = LeastDislike(scope);
    std::ranges::reverse(levels);
    for (const Domains* level : levels) {
      const std::vector<int64_t> rooms = RoomByDomain(*level, shapes_[0].shape, scope, liked, ClaimRooms());
      std::multimap<int64_t, size_t> by_room;
      for (size_t i = 0; i < rooms.size(); ++i) {
        if (rooms[i] > 0) by_room.emplace(rooms[i], i);
      }
      std::vector<bool> chosen(rooms.size());
      int64_t missing = AlikeInCore();
      while (missing > 0 && !by_room.empty()) {
        const auto next = by_room.lower_bound(std::min(missing, by_room.rbegin()->first));
        chosen[next->second] = true;
        missing -= next->first;
        by_room.erase(next);
      }
      if (by_room.empty()) continue;
      std::vector<NodeId> nodes;
      ForEachNode(scope, level->of_node.size(), [&](NodeId node) {
        const int domain = level->of_node[Index(node)];
        if (domain == Domains::kNone ? chosen.back() : chosen[domain]) nodes.push_back(node);
      });
      scope = &narrow.emplace(std::move(nodes));
    }
    return narrow;
  }

  // The core's size, in pods of its largest shape.
  int64_t AlikeInCore() const {
    const int64_t each = shapes_[0].shape->gpu_milli;
    if (each == 0) return std::ssize(core_);
    int64_t milli = 0;
    for (const auto& [shape, count] : shapes_) milli += shape->gpu_milli * count;
    return (milli + each - 1) / each;
  }

  Placer& placer_;
  const Party& party_;
  std::vector<NodeId>& own_;
  Trial& trial_;
  std::vector<Seat> seats_;
  int64_t work_limit_;
  std::vector<Seat> core_;  // The seats that use devices, or all if none does. They decide where the party goes.
  std::vector<ShapeCount> shapes_;   // Of the core.
  std::vector<const Party*> parts_;  // The largest first, as it has the fewest domains to choose from.
  std::vector<int> claim_rooms_;
};

bool Placer::Search(const Party& party, Trial& trial, Scope scope) {
  std::vector<NodeId> own = party.beside;
  return Attempt(*this, party, own, trial).Run(scope);
}

}  // namespace muster
