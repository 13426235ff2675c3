#include "engine/placement/seating.h"

#include <algorithm>
#include <limits>

namespace muster {
namespace {

// Whether a pod with no use for GPUs would leave the node's free GPUs under half their share of CPU or memory.
bool StrandsGpus(const NodeState& node, const Entry& entry) {
  const Shape& shape = *entry.shape;
  const auto total = static_cast<double>(node.GpuMilli(node.empty));
  if (UsesDevices(entry) || (total == 0 && node.supplied.Get(kDraGpus) == 0)) return false;
  // The ledger does not see which GPUs claims have taken, so all count as free.
  const double free_part = total == 0 ? 1 : static_cast<double>(node.GpuMilli(node.free)) / total;
  return std::ranges::any_of(std::array{kCpuId, kMemoryId}, [&](ResourceId resource) {
    const int64_t left = node.free.amounts[resource] - shape.Request(resource);
    return shape.Request(resource) > 0 &&
           static_cast<double>(left) < static_cast<double>(node.empty.amounts[resource]) * free_part / 2;
  });
}

// For each seat, how many from it on take the same amount of GPU, and so could share its node.
std::vector<int> AlikeRemaining(const std::vector<Seat>& seats) {
  std::vector<int> alike(seats.size(), 1);
  for (size_t i = seats.size(); i > 1; --i) {
    const Shape& earlier = *seats[i - 2].entry->shape;
    const Shape& later = *seats[i - 1].entry->shape;
    if (&earlier == &later || (earlier.gpu_milli > 0 && earlier.gpu_milli == later.gpu_milli)) {
      alike[i - 2] += alike[i - 1];
    }
  }
  return alike;
}

bool AskAlike(const Entry& a, const Entry& b) {
  const Relations* first = a.pod->relations.get();
  const Relations* second = b.pod->relations.get();
  return a.shape == b.shape && (first == second || (first && second && *first == *second));
}

bool WastesDevices(const Merit& merit) { return (merit.dislike & 1) != 0; }

}  // namespace

Checks::Checks(const Ledger& ledger, const Entry& entry) {
  for (const std::unique_ptr<Rule>& rule : ledger.rules()) {
    std::unique_ptr<NodeCheck> check = rule->Check(*entry.pod);
    if (!check) continue;
    check->SetNeeds(entry.shape->demands->needs);
    if (problem_.empty()) problem_ = check->Problem();
    checks_.push_back(std::move(check));
  }
}

std::string_view Checks::Refusal(NodeId node) const {
  for (const std::unique_ptr<NodeCheck>& check : checks_) {
    if (const std::string_view refusal = check->Refusal(node); !refusal.empty()) return refusal;
  }
  return {};
}

int Checks::Room(NodeId node) const {
  int room = std::numeric_limits<int>::max();
  for (const std::unique_ptr<NodeCheck>& check : checks_) room = std::min(room, check->Room(node));
  return room;
}

Merit Checks::MeritOf(const Ranking& ranking, NodeId node, int pods_to_place) const {
  Merit merit = ranking.MeritOf(node, pods_to_place, Room(node));
  for (const std::unique_ptr<NodeCheck>& check : checks_) {
    merit.dislike -= 2 * check->Preference(node);
    merit.slack += check->Slack(node);
  }
  return merit;
}

void Checks::Grant(NodeId node, Grants& grants) const {
  for (const std::unique_ptr<NodeCheck>& check : checks_) check->Grant(node, grants);
}

bool UsesDevices(const Entry& entry) {
  return entry.shape->uses_devices || (entry.pod->relations && !entry.pod->relations->device_claims.empty());
}

void SortSeats(std::vector<Seat>& seats) {
  const auto harder = [](const Seat& a, const Seat& b) {
    if (UsesDevices(*a.entry) != UsesDevices(*b.entry)) return UsesDevices(*a.entry);
    return a.entry->shape != b.entry->shape && HarderToFit(*a.entry->shape, *b.entry->shape);
  };
  if (!std::ranges::is_sorted(seats, harder)) std::ranges::stable_sort(seats, harder);
}

void Seating::Put(Entry& entry, NodeId node, const Checks& checks, Trial& trial) {
  ++work_;
  entry.node = node;
  entry.grants = {.gpus = packing_.ChooseGpus(node, *entry.shape)};
  checks.Grant(node, entry.grants);
  trial.Charge(entry);
}

bool Seating::SeatAt(Entry& entry, NodeId node, Trial& trial) {
  if (rankings_.For(entry.shape).row(node).room == 0) return false;
  const Checks checks(ledger_, entry);
  if (!checks.Allow(node)) return false;
  Put(entry, node, checks, trial);
  return true;
}

bool Seating::SeatAlone(Entry& entry, int followers, Scope scope, Trial& trial) {
  if (rankings_.For(entry.shape).room() == 0) return false;
  const Checks checks(ledger_, entry);
  const std::optional<NodeId> node = Choose(entry, checks, 1 + (UsesDevices(entry) ? followers : 0), scope, scope, {});
  if (node) Put(entry, *node, checks, trial);
  return node.has_value();
}

std::optional<Merit> Seating::Best(const Entry& entry, const Checks& checks, int pods_to_place, Scope scope) {
  const Ranking& ranking = rankings_.For(entry.shape);
  if (checks.empty() && !scope) return ranking.Best(pods_to_place);
  std::optional<Merit> best;
  ForEachNode(scope, ledger_.nodes().size(), [&](NodeId node) {
    ++work_;
    if (ranking.row(node).room == 0) return;
    const Merit merit = checks.MeritOf(ranking, node, pods_to_place);
    if ((!best || merit < *best) && checks.Allow(node)) best = merit;
  });
  return best;
}

std::optional<NodeId> Seating::Choose(const Entry& entry, const Checks& checks, int pods_to_place, Scope scope,
                                      Scope outer, const std::vector<NodeId>& own) {
  if (!checks.problem().empty()) return std::nullopt;
  std::optional<Merit> best = Best(entry, checks, pods_to_place, scope);
  if (scope != outer && !UsesDevices(entry) && (!best || WastesDevices(*best))) {
    const std::optional<Merit> further = Best(entry, checks, pods_to_place, outer);
    if (!best || further->dislike < best->dislike) best = further;
  }
  if (!best) return std::nullopt;

  // A node of the gang's own wins unless the pod prefers another.
  const Ranking& ranking = rankings_.For(entry.shape);
  std::vector<NodeId> near;
  for (NodeId node : own) {
    if (ranking.row(node).room == 0 || (outer && !std::ranges::binary_search(*outer, node))) continue;
    if (!StrandsGpus(ledger_.state(node), entry)) near.push_back(node);
  }
  const std::optional<Merit> nearest = near.empty() ? std::nullopt : Best(entry, checks, pods_to_place, &near);
  return nearest && nearest->dislike >> 1 <= best->dislike >> 1 ? nearest->node : best->node;
}

std::vector<Seat> Seating::Greedy(std::vector<Seat> seats, Scope scope, Scope outer, std::vector<NodeId>& own,
                                  Trial& trial, int followers) {
  SortSeats(seats);
  return InOrder(std::move(seats), followers, scope, outer, own, trial);
}

// Whoever was left over goes first the next time, with its likes: size is a poor guide to who is hardest to place.
bool Seating::InOtherOrders(std::vector<Seat> seats, Scope scope, Trial& trial) {
  constexpr int kMostOrders = 6;
  const size_t mark = trial.mark();
  for (int order = 0; order < kMostOrders; ++order) {
    std::vector<NodeId> own;
    const std::vector<Seat> left = InOrder(seats, 0, scope, scope, own, trial);
    if (left.empty()) return true;
    trial.RollBack(mark);
    const auto like_first_left = [&](const Seat& seat) { return AskAlike(*seat.entry, *left[0].entry); };
    if (std::ranges::is_partitioned(seats, like_first_left)) break;
    std::ranges::stable_partition(seats, like_first_left);
  }
  return false;
}

std::vector<Seat> Seating::InOrder(std::vector<Seat> seats, int followers, Scope scope, Scope outer,
                                   std::vector<NodeId>& own, Trial& trial) {
  // A seat may need another of its gang to be there first, so those left over go round again while any is placed.
  while (true) {
    const std::vector<int> alike = AlikeRemaining(seats);
    std::vector<Seat> left;
    const Entry* previous = nullptr;
    bool any_checks = false;
    for (size_t i = 0; i < seats.size(); ++i) {
      Entry& entry = *seats[i].entry;
      const Checks checks(ledger_, entry);
      any_checks |= !checks.empty();
      const auto has_room = [&](NodeId node) {
        const NodeState& state = ledger_.state(node);
        return !state.has_suspect_gpu && Room(state, state.free, *entry.shape) > 0;
      };
      const bool follows = previous && previous->shape == entry.shape && checks.empty() && entry.shape->uses_devices &&
                           has_room(previous->node);
      const int pods = alike[i] + (UsesDevices(entry) ? followers : 0);
      const std::optional<NodeId> node = follows ? previous->node : Choose(entry, checks, pods, scope, outer, own);
      if (!node) {
        left.push_back(seats[i]);
        continue;
      }
      Put(entry, *node, checks, trial);
      if (!follows && std::ranges::find(own, *node) == own.end()) own.push_back(*node);
      previous = &entry;
    }
    if (left.empty() || left.size() == seats.size() || !any_checks) return left;
    seats = std::move(left);
  }
}

}  // namespace muster
