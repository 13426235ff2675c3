#include "engine/policies/scale_up/request_book.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/gangs/run_time.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"

namespace muster {

void RequestBook::Want(Gang& gang, const NodeNeeds& needs, bool may_open) {
  const bool rests = RestsAfterFailure(gang);
  Want({OwnerKeyOf(gang), gang.Representatives(), &gang}, needs, may_open && !rests);
}

void RequestBook::Want(const Booking& booking, const NodeNeeds& needs) {
  Want({booking.spec.ref.Key(), {booking.spec.ref}}, needs, /*may_open=*/true);
}

// A refusal costs nothing, but after a timeout nodes may have been bought that did not help, so that rest doubles.
Time RequestBook::RestEnd(const std::string& owner) const {
  constexpr Duration kShortestRest = std::chrono::minutes(5);
  constexpr int kMostDoublings = 6;
  const auto failure = state_.failures.find(owner);
  if (failure == state_.failures.end()) return {};
  return failure->second.at + kShortestRest * (1 << std::clamp(setbacks_.at(owner).timeouts - 1, 0, kMostDoublings));
}

void RequestBook::Forget(const Gang& gang) {
  for (auto& [owner, request] : state_.open) request.gang = request.gang == &gang ? nullptr : request.gang;
  std::erase_if(setbacks_,
                [&](const auto& item) { return item.second.gang == &gang && state_.failures.erase(item.first); });
}

bool RequestBook::RestsAfterFailure(Gang& gang) {
  if (cluster_.settings.autoscaler == Autoscaler::kNone) return false;
  const std::string owner = OwnerKeyOf(gang);
  // An earlier leader left it on a pod.
  const Member* first = gang.wait->required.empty() ? nullptr : gang.wait->required[0];
  if (first && first->pod.scale_up_failure && state_.failures.try_emplace(owner, *first->pod.scale_up_failure).second)
    setbacks_[owner] = {&gang};
  return cluster_.now < RestEnd(owner);
}

void RequestBook::Want(const Owner& owner, const NodeNeeds& needs, bool may_open) {
  needy_.insert(owner.key);
  if (cluster_.now < RestEnd(owner.key)) return;
  const std::string name = NameOf(owner, needs);
  const auto known = state_.open.find(owner.key);
  const bool is_open = known != state_.open.end() && known->second.name == name;
  // A need that has changed replaces its request in one step, so that what is held for it stays so.
  if (!is_open && !may_open && known == state_.open.end() && !RecordedSince(name)) return;
  if (!is_open && known != state_.open.end()) Withdraw(known->second.name);
  NodeRequests::Open& request = is_open ? known->second : Open(owner, name, needs);
  request.gang = owner.gang;
  if (const std::optional<std::string> why = WhyFailed(request)) return Fail(owner, *why);

  wanted_.insert(owner.key);
  outcome_.look_again_at = std::min(outcome_.look_again_at, request.since + cluster_.settings.scale_up_timeout);
  if (cluster_.settings.autoscaler != Autoscaler::kKarpenter) return;
  for (const NeededPods& needed : needs) {
    const std::vector<NodeId> avoided = Avoided(needed, request);
    outcome_.no_room.insert(avoided.begin(), avoided.end());
  }
}

// Other Musters keep their requests beside these.
std::string RequestBook::Prefix() const {
  return fmt::format("muster-{:08x}-", StableHashOf(HistoryNameFor(cluster_.settings)) >> 32);
}

std::string RequestBook::NameOf(const Owner& owner, const NodeNeeds& needs) const {
  uint64_t hash = StableHashOf(owner.key, static_cast<uint64_t>(cluster_.settings.autoscaler));
  for (const NeededPods& needed : needs) {
    hash = StableHashOf(fmt::format("{} {} {}", needed.set.count, needed.shape->gpu_milli, needed.set.domains.size()),
                        hash);
    for (const auto& [resource, amount] : needed.shape->demands->requests)
      hash = StableHashOf(fmt::format("{}={}", resource, amount), hash);
    if (!needed.set.nodes) continue;
    for (const NodeSelectorTerm& term : needed.set.nodes->terms) {
      for (const Requirement& requirement : term.labels) {
        hash = StableHashOf(requirement.key, hash);
        for (const std::string& value : requirement.values) hash = StableHashOf(value, hash);
      }
    }
  }
  return fmt::format("{}{:012x}", Prefix(), hash >> 16);
}

std::optional<Time> RequestBook::RecordedSince(const std::string& name) const {
  if (withdrawn_.contains(name)) return std::nullopt;
  const auto found =
      std::ranges::find_if(state_.records, [&](const auto& item) { return item.second.request == name; });
  return found == state_.records.end() ? std::nullopt : std::optional(std::min(found->second.created, cluster_.now));
}

std::optional<std::string> RequestBook::WhyFailed(const NodeRequests::Open& request) const {
  const auto answer = state_.answers.find(request.name);
  if (answer != state_.answers.end() && answer->second.state == NodeRequestAnswer::State::kRefused) {
    constexpr size_t kLongest = 300;
    const std::string message = answer->second.message.substr(0, kLongest);
    return message.empty() ? "the autoscaler refused it" : message.substr(0, message.find_last_not_of(". ") + 1);
  }
  const Duration timeout = cluster_.settings.scale_up_timeout;
  if (cluster_.now < request.since + timeout) return std::nullopt;
  return "the nodes had not come after " + FormatDuration(timeout);
}

NodeRequests::Open& RequestBook::Open(const Owner& owner, const std::string& name, const NodeNeeds& needs) {
  const std::optional<Time> recorded = RecordedSince(name);
  const auto before = state_.open.find(owner.key);
  NodeRequests::Open request{name, recorded.value_or(cluster_.now), owner.gang};
  if (before != state_.open.end()) {
    request.older_nodes = before->second.older_nodes;
  } else {
    ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId id) {
      const Node* node = cluster_.ledger.nodes().Get(id);
      if (node && (!recorded || node->created <= *recorded))
        request.older_nodes.push_back(StableHashOf(node->ref.name));
    });
    std::ranges::sort(request.older_nodes);
  }

  NodeRequest asked{name, cluster_.settings.autoscaler, owner.representatives.at(0)};
  int64_t pods = 0;
  for (const NeededPods& needed : needs) {
    PodSet& set = asked.sets.emplace_back(needed.set);
    pods += int64_t{set.count} * needed.pods_each;
    if (asked.autoscaler == Autoscaler::kKarpenter) continue;
    for (const NodeId node : Avoided(needed, request)) set.avoided.push_back(cluster_.ledger.nodes().name(node));
    std::ranges::sort(set.avoided);
  }
  // Also for one that is recorded, as the last leader may have died half way through writing it.
  plan_.reports.emplace_back(RequestNodes{std::make_shared<const NodeRequest>(std::move(asked))});
  if (!recorded) {
    Tell(owner, false, "NodesRequested",
         fmt::format("The autoscaler is asked for room for {} pod{}, in request {}", pods, pods == 1 ? "" : "s", name));
  }
  ++opened_;
  withdrawn_.erase(name);
  if (owner.gang) changed_(*owner.gang);
  return state_.open[owner.key] = std::move(request);
}

std::vector<NodeId> RequestBook::Avoided(const NeededPods& needed, const NodeRequests::Open& request) {
  outcome_.steps += 4 * static_cast<int64_t>(cluster_.ledger.nodes().size());
  Transaction txn(cluster_.ledger);
  // Karpenter fits all requests' placeholders together, so it knows whom those nodes are for.
  const bool sees_all = cluster_.settings.autoscaler == Autoscaler::kKarpenter;
  std::vector<NodeId> arrived;
  for (Hold& hold : cluster_.ledger.holds().all()) {
    const bool of_request = sees_all && hold.awaits == Hold::Awaits::kNodes;
    if (of_request) std::ranges::copy(hold.Nodes(), std::back_inserter(arrived));
    if (of_request || hold.owner == request.gang) txn.Lift(hold);
  }
  SortUnique(arrived);
  std::vector<NodeId> avoided = NodesToAvoid(cluster_, needed, request);
  std::erase_if(avoided, [&](NodeId node) { return std::ranges::binary_search(arrived, node); });
  return avoided;
}

void RequestBook::Fail(const Owner& owner, const std::string& why) {
  // A pod's condition keeps whole seconds.
  const ScaleUpFailure& failure =
      state_.failures[owner.key] = {std::chrono::floor<std::chrono::seconds>(cluster_.now), why};
  const bool timed_out = cluster_.now >= state_.open.at(owner.key).since + cluster_.settings.scale_up_timeout;
  Setback& setback = setbacks_[owner.key];
  setback = {owner.gang, timed_out ? setback.timeouts + 1 : 0};
  // Others in its queue may now ask in its place.
  outcome_.look_again_at = std::min(outcome_.look_again_at, cluster_.now + std::chrono::seconds(1));
  if (owner.gang && !owner.gang->wait->required.empty())
    plan_.reports.emplace_back(MarkScaleUpFailure{owner.gang->wait->required[0]->pod.ref, failure});
  Tell(owner, true, "ScaleUpFailed",
       fmt::format("The request for nodes failed: {}. It is made again in {}", why,
                   FormatDuration(RestEnd(owner.key) - failure.at)));
}

void RequestBook::Withdraw(const std::string& name) {
  state_.answers.erase(name);
  if (withdrawn_.insert(name).second) plan_.reports.emplace_back(WithdrawNodeRequest{name});
}

void RequestBook::Tell(const Owner& owner, bool warning, const std::string& reason, const std::string& message) {
  for (const ObjectRef& ref : owner.representatives) plan_.reports.emplace_back(Notice{ref, warning, reason, message});
}

RequestBook::Outcome RequestBook::Settle() {
  std::set<std::string> open;
  std::set<const HoldOwner*> holders;
  std::erase_if(state_.open, [&](const auto& item) {
    const auto& [owner, request] = item;
    if (wanted_.contains(owner)) {
      open.insert(request.name);
      holders.insert(request.gang);
      return false;
    }
    Withdraw(request.name);
    if (request.gang) changed_(*request.gang);
    return true;
  });
  std::set<std::string> recorded;
  const std::string prefix = Prefix();
  for (const auto& [path, record] : state_.records) {
    recorded.insert(record.request);
    if (record.request.starts_with(prefix) && !open.contains(record.request)) Withdraw(record.request);
  }
  std::erase_if(withdrawn_, [&](const std::string& name) { return !recorded.contains(name); });
  std::erase_if(setbacks_, [&](const auto& item) {
    const auto& [owner, setback] = item;
    if (const Time end = RestEnd(owner); cluster_.now < end) {
      outcome_.look_again_at = std::min(outcome_.look_again_at, end);
      return false;
    }
    if (needy_.contains(owner)) return false;
    if (setback.gang) changed_(*setback.gang);
    return state_.failures.erase(owner) > 0;
  });
  for (Hold& hold : cluster_.ledger.holds().all()) {
    if (hold.awaits == Hold::Awaits::kNodes && !holders.contains(hold.owner)) plan_.ended.push_back(&hold);
  }
  apply_(std::move(plan_));
  plan_.reports.clear();
  plan_.ended.clear();
  return std::exchange(outcome_, {});
}

}  // namespace muster
