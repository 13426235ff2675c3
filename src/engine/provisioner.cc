#include "engine/provisioner.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <queue>
#include <utility>

#include "engine/base/work_meter.h"
#include "engine/gangs/gang_request.h"
#include "engine/nodes/domains.h"
#include "engine/nodes/node_filter.h"
#include "engine/policies/scale_up/arrivals.h"
#include "engine/policies/scale_up/headroom.h"
#include "engine/policies/scale_up/needs.h"

namespace muster {
namespace {

constexpr int64_t kStepsPerMillisecondOfRest = 200;
// Most operators create their pods at once, and pods say far more than `minResources` does.
constexpr Duration kWaitForPods = std::chrono::seconds(3);

bool IsMalformed(const Cluster& cluster, const Demands& demands) {
  return !cluster.definitions.gpu_classes.Problem(demands).empty() ||
         !DemandsProblem(cluster.settings, demands).empty();
}

// No node could change these.
bool HasFaultOfItsOwn(const Cluster& cluster, const NodeNeeds& needs) {
  return std::ranges::any_of(needs, [&](const NeededPods& needed) {
    return IsMalformed(cluster, *needed.shape->demands) || !cluster.constraints.For(*needed.example).problem().empty();
  });
}

// A share that is given as memory counts as a whole GPU, as the size of the GPUs to come is not known.
int64_t MilliAskedBy(const Shape& shape) {
  const GpuRequest& gpus = shape.direct_gpus();
  return int64_t{gpus.count} * (gpus.milli > 0 ? gpus.milli : kWholeGpu);
}

}  // namespace

// How far the walk has got in one class of equal gangs.
struct Provisioner::Cursor {
  const EquivalenceClass* equivalents = nullptr;
  std::set<Gang*, EquivalenceClass::ByRank>::const_iterator next;
  bool has_asked = false;  // Of that gang. Those who have asked come first, so that nothing is bought in vain.
  Quota in_doubt;          // What has been dealt to those of its gangs that may never get nodes.
  size_t seen = 0;         // Gangs that a request was considered for.
  bool refused = false;

  // For a heap, whose top is the greatest.
  bool operator<(const Cursor& other) const {
    const auto first_claim = [](const Cursor& c) {
      return c.equivalents->key.stage == EquivalenceKey::Stage::kFirstClaim;
    };
    if (has_asked != other.has_asked) return other.has_asked;
    if (first_claim(*this) != first_claim(other)) return first_claim(other);
    return Position{other.equivalents->key.stage, (*other.next)->rank} <
           Position{equivalents->key.stage, (*next)->rank};
  }
};

void Provisioner::Resume() {
  rest_until_ = {};
  if (!cluster_.node_requests.records.empty()) Look();
}

void Provisioner::HoldNewNodes() {
  const NodeRequests& requests = cluster_.node_requests;
  const uint64_t news = cluster_.ledger.spec_changes() + requests.answers_seen + requests_.opened();
  if (std::exchange(seen_news_, news) == news) return;
  std::vector<const NodeRequests::Open*> open;
  for (const auto& [owner, request] : requests.open) {
    if (request.gang) open.push_back(&request);
  }
  std::ranges::sort(open, EquivalenceClass::ByRank{}, &NodeRequests::Open::gang);
  for (const NodeRequests::Open* request : open) {
    const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide);
    if (std::optional<Plan> plan = HoldArrivals(cluster_, *request)) apply_(std::move(*plan));
  }
}

bool Provisioner::HasNothingToDo() const {
  const auto bounded = [](const auto& item) { return item.second->bounded(); };
  return cluster_.settings.autoscaler == Autoscaler::kNone && covered_.empty() && requests_.empty() && !marks_.any() &&
         (queue_.empty() || std::ranges::none_of(cluster_.ledger.queues().all(), bounded));
}

void Provisioner::Run() {
  wake_at_ = kNever;
  if (HasNothingToDo()) return;
  if (cluster_.now < rest_until_) return WakeAt(rest_until_);
  Look();
  // A new leader does not yet know what is held and who lacks room.
  if (cluster_.resumed) {
    const RequestBook::Outcome outcome = requests_.Settle();
    WakeAt(outcome.look_again_at);
    steps_ += outcome.steps;
    if (cluster_.settings.autoscaler != Autoscaler::kNone || marks_.any()) {
      apply_(marks_.Update(outcome.no_room));
      steps_ += 4 * static_cast<int64_t>(cluster_.ledger.nodes().size());
    }
  }
  cluster_.placer.rankings().Trim();
  rest_until_ = cluster_.now + interval_ + std::chrono::milliseconds(steps_ / kStepsPerMillisecondOfRest);
}

void Provisioner::Look() {
  steps_ = lone_pods_tried_ = 0;
  requests_.ForgetWants();
  surpluses_.clear();
  asking_bookings_.clear();
  Headroom headroom(cluster_);
  if (MayAsk()) AskForReservations(headroom);
  WalkLine(headroom);
  if (MayAsk()) AskForPodGroups();
}

void Provisioner::WalkLine(Headroom& headroom) {
  const bool autoscales = MayAsk();
  std::priority_queue<Cursor> line;
  const auto join = [&](Cursor cursor) {
    cursor.has_asked = autoscales && cluster_.node_requests.open.contains(OwnerKeyOf(**cursor.next));
    line.push(std::move(cursor));
  };
  for (const auto& [serial, equivalents] : queue_.classes()) {
    ++steps_;
    if (equivalents->gangs.empty() || equivalents->head().phase == GangPhase::kAwaitingAdmission) continue;
    if (autoscales || IsLimited(equivalents->head())) join({equivalents.get(), equivalents->gangs.begin()});
  }
  std::map<uint64_t, Covered> covered;
  while (!line.empty()) {
    Cursor cursor = line.top();
    line.pop();
    Gang& gang = **cursor.next;
    steps_ += 20 + 10 * std::ssize(gang.members);
    const bool limited = IsLimited(gang);
    if (limited) {
      const std::vector<Member*> members = headroom.Deal(gang, IsInDoubt(gang) ? &cursor.in_doubt : nullptr);
      if (members.empty()) continue;
      if (const Time patience = CoveredSince(gang) + cluster_.settings.scale_up_timeout; cluster_.now < patience)
        WakeAt(patience);
      Covered& entry = covered[gang.rank.serial] = {&gang, CoveredSince(gang)};
      for (const Member* member : members) entry.members.push_back(member->serial);
      std::ranges::sort(entry.members);
    }
    const bool asks_further = autoscales && AskForGang(gang, cursor);
    if ((limited || asks_further) && ++cursor.next != cursor.equivalents->gangs.end()) join(std::move(cursor));
  }
  Cover(std::move(covered));
}

Time Provisioner::CoveredSince(const Gang& gang) const {
  if (const auto known = covered_.find(gang.rank.serial); known != covered_.end()) return known->second.since;
  // An earlier leader did not say when it began.
  const bool was_covered = !gang.wait->required.empty() && gang.wait->required.back()->pod.unschedulable;
  return was_covered ? gang.wait->since : cluster_.now;
}

// A gang for which no node can be had must not keep the rest of its queue from getting theirs.
bool Provisioner::IsInDoubt(Gang& gang) {
  if (requests_.RestsAfterFailure(gang)) return true;
  if (gang.wait->required.empty()) return false;
  const ShapeRef& shape = gang.wait->required.back()->allocation.shape;
  if (IsMalformed(cluster_, *shape->demands)) return true;
  // A request that cannot be met fails by itself. Of pods that ask for themselves, nothing is ever heard.
  if (shape->claims.any || (MayAsk() && AsksAsOne(gang))) return false;
  if (cluster_.now < CoveredSince(gang) + cluster_.settings.scale_up_timeout) return false;
  steps_ += 100;
  return cluster_.placer.rankings().RoomWhenEmpty(shape).on_suited_nodes == 0;
}

void Provisioner::Cover(std::map<uint64_t, Covered> covered) {
  const auto mark = [this](Gang& gang, const std::vector<uint64_t>& members) {
    for (Member* member : gang.members) member->within_limits = std::ranges::binary_search(members, member->serial);
    changed_(gang);
  };
  for (const auto& [serial, before] : covered_) {
    if (!covered.contains(serial)) mark(*before.gang, {});
  }
  for (const auto& [serial, entry] : covered) {
    if (const auto before = covered_.find(serial); before == covered_.end() || before->second.members != entry.members)
      mark(*entry.gang, entry.members);
  }
  covered_ = std::move(covered);
}

// Whether the autoscaler would think that a lone pod has room where it has none.
bool Provisioner::IsMisjudged(const Gang& gang) {
  const Member& member = *gang.wait->required[0];
  if (member.shape().claims.any || HasClaims(member.pod) || ++lone_pods_tried_ > int{RequestBook::kMostOpen})
    return false;
  const size_t nodes = cluster_.ledger.nodes().size();
  steps_ += static_cast<int64_t>(nodes);
  for (size_t node = 0; node < nodes; ++node) {
    if (LooksRoomier(cluster_, static_cast<NodeId>(node), member.shape())) return true;
  }
  return false;
}

// False if the rest of its class need not be looked at.
bool Provisioner::AskForGang(Gang& gang, Cursor& cursor) {
  if (gang.phase == GangPhase::kGrowing || ++cursor.seen > RequestBook::kMostOpen || requests_.full()) return false;
  if (!cursor.has_asked && !AsksAsOne(gang) && (gang.wait->required.size() != 1 || !IsMisjudged(gang))) return false;
  const auto is_for_it = [&](const Booking* booking) {
    return std::ranges::any_of(gang.wait->required,
                               [&](const Member* member) { return booking->IsOwner(member->pod); });
  };
  if (std::ranges::any_of(asking_bookings_, is_for_it)) return true;
  if (gang.HoldAwaits(Hold::Awaits::kVictims) || cluster_.now < gang.not_before) return true;
  const GangRequest request = MinimumRequest(cluster_, gang);
  const NodeNeeds needs = NeedsOfGang(cluster_, gang, request);
  if (needs.empty() || HasFaultOfItsOwn(cluster_, needs) || LacksOnlyCompany(cluster_, request)) return true;
  steps_ += needs[0].set.whole_node ? 4 * static_cast<int64_t>(cluster_.ledger.nodes().size()) : 0;

  if (!cursor.has_asked && FitsSurplus(needs, request.group.AllPods().size())) return true;
  // It may yet turn out to fit, and what was refused to a gang would be refused to its equals.
  const bool lacks_room = cursor.equivalents->state == EquivalenceClass::State::kAsleep;
  requests_.Want(gang, needs, /*may_open=*/lacks_room && !cursor.refused);
  cursor.refused |= requests_.RestsAfterFailure(gang);
  if (!cursor.refused && needs[0].surplus > 0)
    surpluses_.push_back({needs[0].set.nodes, needs[0].surplus * MilliAskedBy(*needs[0].shape)});
  return true;
}

// Small gangs on the direct route share the nodes that the first of them asks for.
bool Provisioner::FitsSurplus(const NodeNeeds& needs, size_t pods) {
  const PodSet& set = needs[0].set;
  if (needs.size() > 1 || !set.whole_node || !set.apart_by.empty()) return false;
  const int64_t milli = static_cast<int64_t>(pods) * MilliAskedBy(*needs[0].shape);
  const auto found = std::ranges::find_if(
      surpluses_, [&](const Surplus& surplus) { return surplus.nodes == set.nodes && surplus.gpu_milli >= milli; });
  if (found != surpluses_.end()) found->gpu_milli -= milli;
  return found != surpluses_.end();
}

void Provisioner::AskForPodGroups() {
  const auto is_promise = [](const Usage::Posting& posting) { return posting.account == Account::kPromised; };
  for (Gang& gang : cluster_.cache.gangs()) {
    steps_ += 1 + std::ssize(gang.members);
    if (!gang.members.empty() || requests_.full() || std::ranges::none_of(gang.usage.postings, is_promise)) continue;
    const Time due = gang.admitted_at + kWaitForPods;
    if (cluster_.now < due) WakeAt(due);
    if (const NodeNeeds needs = NeedsOfPodGroup(cluster_, gang); !needs.empty())
      requests_.Want(gang, needs, /*may_open=*/cluster_.now >= due);
  }
}

void Provisioner::AskForReservations(Headroom& headroom) {
  for (const auto& [serial, booking] : cluster_.calendar.unbooked()) {
    steps_ += 1 + std::ssize(booking->places);
    if (booking->spec.nodes || booking->is_peers || !booking->queue || !booking->spec.problem.empty() ||
        cluster_.now >= booking->window.end || requests_.full())
      continue;
    const Time due = booking->window.start - cluster_.settings.scale_up_timeout;
    if (cluster_.now < due) {
      WakeAt(due);
    } else if (const NodeNeeds needs = NeedsOfBooking(cluster_, *booking); !needs.empty() && headroom.Deal(*booking)) {
      asking_bookings_.push_back(booking);
      requests_.Want(*booking, needs);
    }
  }
}

void Provisioner::Forget(Gang& gang) {
  covered_.erase(gang.rank.serial);
  requests_.Forget(gang);
}

}  // namespace muster
