#include "engine/gangs/terms.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "engine/gangs/member.h"
#include "engine/quota/queue_specs.h"

namespace muster {
namespace {

// More is a mistake in a manifest, and would only use up memory.
constexpr int64_t kMostLateMembers = 100'000;

bool IsLive(const Member* member) {
  return member->counts() || (!member->pod.finished() && !member->pod.terminating && !member->leaving());
}

int LiveInRole(const Gang& gang, std::string_view role) {
  return static_cast<int>(std::ranges::count_if(
      gang.members, [&](const Member* member) { return IsLive(member) && SameRole(member->role(), role); }));
}

// The largest value that any member states.
template <typename T>
std::optional<T> Stated(const Gang& gang, std::optional<T> Membership::* field) {
  std::optional<T> largest;
  for (const Member* member : gang.members) {
    if (member->pod.membership) largest = std::max(largest, (*member->pod.membership).*field);
  }
  return largest;
}

struct Roles {
  std::vector<const Role*> roles;
  int min_members = 0;
};

Roles RolesOf(const Gang& gang, const Group& group) {
  Roles found{.min_members = group.min_members};
  for (const Role& role : group.roles) found.roles.push_back(&role);
  for (const std::vector<Role>& stage : group.stages) {
    const bool begun = std::ranges::any_of(gang.members, [&](const Member* member) {
      return !member->pod.finished() &&
             std::ranges::any_of(stage, [&](const Role& role) { return SameRole(role.name, member->role()); });
    });
    if (!begun) continue;
    for (const Role& role : stage) {
      found.roles.push_back(&role);
      found.min_members += role.min_members;
    }
  }
  return found;
}

// For each role, the largest minimum that its definition or any of its pods gives.
void SetRoleMinimums(const Gang& gang, const std::vector<const Role*>& roles, GangSpec& spec) {
  const auto raise = [&spec](std::string_view name, int least) {
    const auto known = std::ranges::find_if(spec.roles, [&](const auto& role) { return SameRole(role.name, name); });
    if (known == spec.roles.end()) return spec.roles.push_back({name, least});
    known->min_pods = std::max(known->min_pods, least);
  };
  for (const Role* role : roles) raise(role->name, role->min_members);
  for (const Member* member : gang.members) {
    for (const auto& [name, least] : member->pod.membership->role_minimums) raise(name, least);
  }
}

void SetMinimum(const Gang& gang, Terms& terms, GangSpec& spec) {
  const std::optional<int> stated = Stated(gang, &Membership::min_members);
  Roles own = gang.definition() ? RolesOf(gang, *gang.definition()) : Roles{};
  if (!gang.definition())
    own.min_members = stated.value_or(static_cast<int>(std::ranges::count_if(gang.members, IsLive)));
  const std::optional<int> final_size = Stated(gang, &Membership::final_size);
  terms.open_ended = !gang.definition() && !gang.workload_definition() && !stated && !final_size;
  if (gang.workload_definition()) {
    // A PodGroup for pods that come in turns has a minimum that is too low or out of reach. The workload knows better.
    const Roles workload = RolesOf(gang, *gang.workload_definition());
    const bool in_turns =
        !gang.workload_definition()->stages.empty() ||
        std::ranges::any_of(workload.roles, [](const Role* role) { return role->late_template.has_value(); });
    // Where both give one minimum, the roles say who must be among it: a launcher may be created after its workers.
    const auto in_a_role = [&](const Member* member) {
      return std::ranges::any_of(workload.roles,
                                 [&](const Role* role) { return SameRole(role->name, member->role()); });
    };
    const bool agrees = gang.definition() && own.roles.empty() && own.min_members == workload.min_members &&
                        std::ranges::all_of(gang.members, in_a_role);
    if (in_turns || agrees || (!gang.definition() && !stated)) own = workload;
  }
  terms.roles = std::move(own.roles);
  SetRoleMinimums(gang, terms.roles, spec);
  int by_roles = 0;
  for (const GangSpec::RoleMinimum& role : spec.roles) by_roles += terms.roles.empty() ? role.min_pods : 0;
  if (terms.open_ended && by_roles > 0) own.min_members = 0;
  terms.open_ended &= by_roles == 0;
  spec.parts[0].min_pods = std::max({own.min_members, final_size.value_or(0), by_roles, 1});
}

std::shared_ptr<const Wishes> WishesOf(const Gang& gang) {
  static const auto kNoWishes = std::make_shared<const Wishes>();
  if (!gang.group) return gang.members[0]->pod.wishes ? gang.members[0]->pod.wishes : kNoWishes;
  Wishes wishes;
  for (const Group* group : {gang.definition(), gang.workload_definition()}) {
    // An object's queue outranks its pods', unless it is only its schema's default.
    if (group && group->wishes.queue != kDefaultQueue) {
      wishes.FillFrom({.queue = group->wishes.queue, .queue_is_hint = group->wishes.queue_is_hint});
    }
  }
  bool all_movable = true;
  bool all_preemptable = true;
  bool all_end = true;
  for (const Member* member : gang.members) {
    if (member->pod.finished()) continue;
    all_movable &= member->pod.wishes && member->pod.wishes->movable == true;
    all_preemptable &= member->pod.wishes && member->pod.wishes->volcano_preemptable;
    all_end &= member->pod.wishes && member->pod.wishes->max_runtime;
    if (!member->pod.wishes) continue;
    const Wishes& own = *member->pod.wishes;
    wishes.FillFrom(own);
    if (own.preemptible == false) wishes.preemptible = false;
    if (own.movable == false) wishes.movable = false;
    wishes.max_runtime = std::max(wishes.max_runtime, own.max_runtime);
    wishes.last_checkpoint = std::max(wishes.last_checkpoint, own.last_checkpoint);
  }
  // A gang moves as a whole, so one member cannot consent for the others.
  if (wishes.movable == true && !all_movable) wishes.movable.reset();
  wishes.volcano_preemptable &= all_preemptable;
  // Nor can one member's deadline end the others.
  if (!all_end) wishes.max_runtime.reset();
  // A pod's traits are its own, and already in its demands.
  wishes.needs.clear();
  wishes.prefers.clear();
  for (const Group* group : {gang.definition(), gang.workload_definition()}) {
    if (group) wishes.FillFrom(group->wishes);
  }
  // What is asked of a job counts for the workloads that it has made.
  TopmostOwner(gang.members.empty() ? gang.group : gang.members[0]->job, [&wishes](const GroupRecord& owner) {
    const Wishes& own = owner.group->wishes;
    wishes.FillFrom({.held = own.held, .bumped = own.bumped, .requeue = own.requeue});
    return false;
  });
  return wishes == Wishes{} ? kNoWishes : std::make_shared<const Wishes>(std::move(wishes));
}

// A member like `first` that takes an equal part of what `minResources` has beyond it.
Pod LikelyFollower(const Member& first, const Resources& rest, int64_t followers) {
  Demands demands = *first.allocation.shape->demands;
  demands.requests = {{kPods, 1}};
  for (const auto& [name, amount] : rest) demands.requests.Set(name, (amount + followers - 1) / followers);
  return {.ref = {.kind = "Pod", .ns = first.pod.ref.ns, .name = first.pod.ref.name + "-follower"},
          .demands = std::make_shared<const Demands>(std::move(demands))};
}

// With no workload object to read, a PodGroup's `minResources` still tells how much is to come.
std::vector<LateMembers> LateMembersByResources(const Gang& gang) {
  const auto first = std::ranges::find_if(gang.members, [](const Member* member) {
    return IsLive(member) && (member->pod.membership->spawns_members || SameRole(member->role(), "leader"));
  });
  if (first == gang.members.end() || !gang.definition()) return {};
  const Resources& own = (*first)->pod.demands->requests;
  Resources rest;
  for (const auto& [name, amount] : gang.definition()->min_resources) {
    if (name != kPods && amount > own.Get(name)) rest.Set(name, amount - own.Get(name));
  }
  static const Accelerators kBuiltIn;
  const auto gpus = std::ranges::find_if(rest, [](const Resources::Item& item) { return kBuiltIn.Find(item.first); });
  int64_t followers = gang.spec.min_members() > gang.definition()->min_members ? gang.spec.min_members() - 1 : 0;
  if ((*first)->pod.membership->spawns_members && !rest.empty()) {
    // Executors commonly have one GPU each; with none, take them to be of the driver's size.
    const int64_t cpu_each = std::max<int64_t>(own.Get(kCpu), 1000);
    followers = gpus != rest.end() ? gpus->second : std::max<int64_t>((rest.Get(kCpu) + cpu_each - 1) / cpu_each, 1);
  }
  int64_t missing = std::min(followers, kMostLateMembers) + 1 - std::ranges::count_if(gang.members, IsLive);
  if ((*first)->pod.membership->spawns_members && !rest.empty()) {
    // The executors that have come may be larger than was guessed.
    const std::string_view chief = gpus != rest.end() ? std::string_view(gpus->first) : kCpu;
    int64_t left = rest.Get(chief);
    for (const Member* member : gang.members)
      left -= member != *first && IsLive(member) ? member->pod.demands->requests.Get(chief) : 0;
    const int64_t each = std::max<int64_t>((rest.Get(chief) + followers - 1) / followers, 1);
    if (left < rest.Get(chief)) missing = std::min(missing, left / each);
  }
  if (followers == 0 || missing <= 0) return {};
  return {{LikelyFollower(**first, rest, followers), static_cast<int>(missing)}};
}

// The class that the gang's PodGroup or workload names, which outranks its pods' own.
const PriorityClass* GroupClass(const Gang& gang, const std::map<std::string, PriorityClass>& classes) {
  // With no pods yet, its workload is known only as its owner.
  const GroupRecord* owner = gang.members.empty() ? gang.group->parent : gang.workload;
  for (const Group* group : {gang.definition(), owner && owner->group ? &*owner->group : nullptr}) {
    const auto named = group ? classes.find(group->priority_class) : classes.end();
    if (named != classes.end()) return &named->second;
  }
  return nullptr;
}

std::shared_ptr<const Wishes> WithConsent(std::shared_ptr<const Wishes> wishes, const Settings& settings) {
  if (!settings.rescheduling.volcano_preemptable_moves || !wishes->volcano_preemptable || wishes->movable)
    return wishes;
  Wishes consenting = *wishes;
  consenting.movable = wishes->preemptible;
  return std::make_shared<const Wishes>(std::move(consenting));
}

NameKey NameKeyOf(const Gang& gang) {
  constexpr size_t kBytes = sizeof(uint64_t);
  const ObjectRef& ref = gang.group ? gang.group->ref : gang.members[0]->pod.ref;
  const std::string_view whole = gang.group ? gang.key : ref.name;
  NameKey key = {0, whole.size(), boost::hash_value(ref.ns)};
  for (size_t i = 0; i < kBytes; ++i)
    key[0] = key[0] << 8 | static_cast<uint8_t>(i < ref.name.size() ? ref.name[i] : 0);
  for (char c : whole.substr(whole.size() - std::min(whole.size(), kBytes - 1)))
    key[1] = key[1] << 8 | static_cast<uint8_t>(c);
  key[2] ^= boost::hash<std::string_view>()(whole);
  return key;
}

}  // namespace

void DeriveTerms(Gang& gang, const Cluster& cluster) {
  const Settings& settings = cluster.settings;
  Terms& terms = gang.terms = {.wishes = WithConsent(WishesOf(gang), settings), .timeout = settings.gang_timeout};
  terms.ended = !gang.members.empty() &&
                std::ranges::all_of(gang.members, [](const Member* member) { return HasEnded(member->job); });
  terms.named_priority = terms.ended;
  terms.preemptible = terms.ended || terms.wishes->preemptible.value_or(true);
  using Mode = Settings::Preemption::Mode;
  // Only Volcano's PodGroups are admitted before they have pods.
  terms.may_preempt = !terms.ended && (gang.members.empty() ? settings.preemption.mode == Mode::kOn
                                                            : settings.preemption.mode != Mode::kOff);
  for (const Member* member : gang.members) {
    // Volcano ships with preemption off, and switching schedulers must not start evicting jobs.
    terms.exempt |= settings.preemption.mode == Mode::kExceptVolcano && member->pod.scheduler_name == "volcano";
    terms.idled |= member->pending() && cluster.history.HasMark(Mark::kIdled, member->pod.controller_uid);
    terms.may_preempt &= member->pod.may_preempt && !terms.exempt && !terms.idled;
  }
  if (gang.group) gang.spec = {};
  gang.spec.parts[0].topology = &terms.wishes->topology;
  if (!gang.group) return;

  if (const PriorityClass* named = GroupClass(gang, cluster.definitions.priority_classes)) {
    terms.named_priority = true;
    terms.may_preempt &= named->may_preempt;
  }
  terms.known = !DefinitionProblem(gang);
  SetMinimum(gang, terms, gang.spec);
  std::optional<Duration> timeout = Stated(gang, &Membership::timeout);
  for (const Group* group : {gang.workload_definition(), gang.definition()}) {
    if (!group) continue;
    if (group->timeout) timeout = group->timeout;
    gang.spec.parts[0].indivisible |= group->evicted_whole;
    if (!group->subgroups.empty()) terms.tree = group;
    if (group->wishes.preemptible == false) terms.spares_preemptible = false;
  }
  if (terms.tree) gang.spec.parts[0].min_children = terms.tree->min_children;
  if (timeout > Duration{0}) terms.timeout = *timeout;
}

Rank RankOf(const Gang& gang, const std::map<std::string, PriorityClass>& classes) {
  Rank rank{.priority = gang.members.empty() ? 0 : INT32_MIN,
            .created = kNever,
            .name = NameKeyOf(gang),
            .serial = gang.rank.serial};
  for (const Member* member : gang.members) {
    rank.priority = std::max(rank.priority, member->pod.priority);
    rank.created = std::min({rank.created, member->pod.created, member->in_line_since});
    const auto was_requeued = [](const GroupRecord& owner) { return owner.lifecycle()->requeues > 0; };
    if (const GroupRecord* job = TopmostOwner(member->job, was_requeued))
      rank.created = std::min(rank.created, job->group->created);
  }
  for (const Group* group : {gang.workload_definition(), gang.definition()}) {
    if (group) rank.created = std::min(rank.created, group->created);
  }
  if (const PriorityClass* named = GroupClass(gang, classes)) rank.priority = named->value;
  if (gang.terms.ended) rank.priority = kLeftoverPriority;
  return rank;
}

std::unique_ptr<Reason> DefinitionProblem(const Gang& gang) {
  if (!gang.group) return nullptr;
  if (const Group* group = gang.definition()) {
    if (group->problem.empty()) return nullptr;
    return std::make_unique<Reason>(Reason{ReasonCode::kGroupInvalid, gang.group->ref, group->problem});
  }
  const bool declared =
      std::ranges::any_of(gang.members, [](const Member* member) { return member->pod.membership->declared_by_pods; });
  return declared ? nullptr : std::make_unique<Reason>(Reason{ReasonCode::kGroupNotFound, gang.group->ref});
}

QueueChoice ChooseQueue(Cluster& cluster, const std::string& ns, const std::string& wanted, bool is_hint) {
  QueueTree& queues = cluster.ledger.queues();
  std::string_view name = wanted;
  if (is_hint && !queues.Find(wanted)) {
    const QueueNode* quota = queues.KoordinatorQuota(wanted);
    name = quota ? std::string_view(quota->name) : std::string_view();
  }
  if (name.empty() || name == kDefaultQueue) {
    const auto& by_namespace = cluster.definitions.namespace_queues;
    const auto named = by_namespace.find(ns);
    const QueueNode* quota = queues.OfNamespace(ns);
    name = quota ? quota->name : name.empty() && named != by_namespace.end() ? named->second : kDefaultQueue;
  }
  QueueNode* queue = queues.Find(name);
  // `detail` is what is wrong with the queue, or the name of the one above it that is closed.
  const auto refused = [&](ReasonCode code, std::string detail = {}) -> QueueChoice {
    return {code == ReasonCode::kQueueClosed ? queue : queues.Find(kDefaultQueue),
            std::make_unique<Reason>(Reason{code, {.ns = ns, .name = std::string(name)}, std::move(detail)})};
  };
  if (!queue) {
    const QueueSpecs::Problem* problem = queues.specs().ProblemOfName(std::string(name));
    return problem ? refused(ReasonCode::kQueueInvalid, problem->message) : refused(ReasonCode::kQueueNotFound);
  }
  for (const QueueNode* up = queue; up; up = up->parent) {
    const std::vector<std::string>& allowed = up->spec.namespaces;
    if (!allowed.empty() && std::ranges::count(allowed, ns) == 0) return refused(ReasonCode::kQueueForbidden);
  }
  for (const QueueNode* up = queue; up; up = up->parent) {
    if (up->spec.closed) return refused(ReasonCode::kQueueClosed, up == queue ? "" : up->name);
  }
  return {queue};
}

std::vector<LateMembers> LateMembersOf(const Gang& gang) {
  std::vector<LateMembers> late;
  if (!gang.group || gang.terms.ended || std::ranges::none_of(gang.members, IsLive)) return late;
  bool described = false;
  for (const Role* role : gang.terms.roles) {
    if (!role->late_template) continue;
    described = true;
    const int missing = std::min<int>(role->min_members, kMostLateMembers) - LiveInRole(gang, role->name);
    if (missing <= 0) continue;
    Pod& pod = late.emplace_back(LateMembers{*role->late_template, missing}).pod;
    pod.membership = std::make_shared<const Membership>(Membership{.role = role->name});
  }
  return described ? late : LateMembersByResources(gang);
}

}  // namespace muster
