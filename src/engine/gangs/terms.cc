#include "engine/gangs/terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>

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

void SetMinimum(const Gang& gang, Terms& terms) {
  const std::optional<int> stated = Stated(gang, &Membership::min_members);
  Roles own = gang.spec() ? RolesOf(gang, *gang.spec()) : Roles{};
  if (!gang.spec()) own.min_members = stated.value_or(static_cast<int>(std::ranges::count_if(gang.members, IsLive)));
  const std::optional<int> final_size = Stated(gang, &Membership::final_size);
  terms.open_ended = !gang.spec() && !gang.workload_spec() && !stated && !final_size;
  if (gang.workload_spec()) {
    // A PodGroup for pods that come in turns has a minimum that is too low or out of reach. The workload knows better.
    const Roles workload = RolesOf(gang, *gang.workload_spec());
    const bool in_turns =
        !gang.workload_spec()->stages.empty() ||
        std::ranges::any_of(workload.roles, [](const Role* role) { return role->late_template.has_value(); });
    if (in_turns || (!gang.spec() && !stated)) own = workload;
  }
  terms.roles = std::move(own.roles);
  terms.min_members = std::max({own.min_members, final_size.value_or(0), 1});
}

std::shared_ptr<const Wishes> WishesOf(const Gang& gang) {
  static const auto kNoWishes = std::make_shared<const Wishes>();
  if (!gang.group) return gang.members[0]->pod.wishes ? gang.members[0]->pod.wishes : kNoWishes;
  Wishes wishes;
  for (const Group* group : {gang.spec(), gang.workload_spec()}) {
    // An object's queue outranks its pods', unless it is only its schema's default.
    if (group && group->wishes.queue != kDefaultQueue) {
      wishes.FillFrom({.queue = group->wishes.queue, .queue_is_hint = group->wishes.queue_is_hint});
    }
  }
  bool all_movable = true;
  for (const Member* member : gang.members) {
    if (member->pod.finished()) continue;
    all_movable &= member->pod.wishes && member->pod.wishes->movable == true;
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
  // A pod's traits are its own, and already in its demands.
  wishes.needs.clear();
  wishes.prefers.clear();
  for (const Group* group : {gang.spec(), gang.workload_spec()}) {
    if (group) wishes.FillFrom(group->wishes);
  }
  return wishes == Wishes{} ? kNoWishes : std::make_shared<const Wishes>(std::move(wishes));
}

// A member like `first` that takes an equal part of what `minResources` has beyond it.
Pod LikelyFollower(const Member& first, const Resources& rest, int64_t followers) {
  Demands demands = *first.entry.shape->demands;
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
  if (first == gang.members.end() || !gang.spec()) return {};
  const Resources& own = (*first)->pod.demands->requests;
  Resources rest;
  for (const auto& [name, amount] : gang.spec()->min_resources) {
    if (name != kPods && amount > own.Get(name)) rest.Set(name, amount - own.Get(name));
  }
  int64_t followers = gang.terms.min_members > gang.spec()->min_members ? gang.terms.min_members - 1 : 0;
  if ((*first)->pod.membership->spawns_members && !rest.empty()) {
    // Executors commonly have one GPU each; with none, take them to be of the driver's size.
    const int64_t cpu_each = std::max<int64_t>(own.Get(kCpu), 1000);
    followers = rest.Get(kGpu) > 0 ? rest.Get(kGpu) : std::max<int64_t>((rest.Get(kCpu) + cpu_each - 1) / cpu_each, 1);
  }
  const int64_t missing = std::min(followers, kMostLateMembers) + 1 - std::ranges::count_if(gang.members, IsLive);
  if (followers == 0 || missing <= 0) return {};
  return {{LikelyFollower(**first, rest, followers), static_cast<int>(missing)}};
}

// The class that the gang's PodGroup or workload names, which outranks its pods' own.
const PriorityClass* GroupClass(const Gang& gang, const std::map<std::string, PriorityClass>& classes) {
  for (const Group* group : {gang.spec(), gang.workload_spec()}) {
    const auto named = group ? classes.find(group->priority_class) : classes.end();
    if (named != classes.end()) return &named->second;
  }
  return nullptr;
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

Terms TermsOf(const Gang& gang, const Cluster& cluster) {
  const Settings& settings = cluster.settings;
  Terms terms{.wishes = WishesOf(gang), .timeout = settings.gang_timeout};
  terms.preemptible = terms.wishes->preemptible.value_or(true);
  using Mode = Settings::Preemption::Mode;
  terms.may_preempt = settings.preemption.mode != Mode::kOff;
  for (const Member* member : gang.members) {
    // Volcano ships with preemption off, and switching schedulers must not start evicting jobs.
    terms.exempt |= settings.preemption.mode == Mode::kExceptVolcano && member->pod.scheduler_name == "volcano";
    terms.may_preempt &= member->pod.may_preempt && !terms.exempt;
  }
  if (!gang.group) return terms;

  if (const PriorityClass* named = GroupClass(gang, cluster.priority_classes)) terms.may_preempt &= named->may_preempt;
  terms.known = DefinitionProblem(gang).empty();
  SetMinimum(gang, terms);
  std::optional<Duration> timeout = Stated(gang, &Membership::timeout);
  for (const Group* group : {gang.workload_spec(), gang.spec()}) {
    if (group && group->timeout) timeout = group->timeout;
    if (group && !group->subgroups.empty()) terms.subgroups = group->subgroups;
  }
  if (timeout > Duration{0}) terms.timeout = *timeout;
  return terms;
}

Rank RankOf(const Gang& gang, const std::map<std::string, PriorityClass>& classes) {
  Rank rank{.priority = gang.members.empty() ? 0 : INT32_MIN,
            .created = kNever,
            .name = NameKeyOf(gang),
            .serial = gang.rank.serial};
  for (const Member* member : gang.members) {
    rank.priority = std::max(rank.priority, member->pod.priority);
    rank.created = std::min({rank.created, member->pod.created, member->in_line_since});
  }
  for (const Group* group : {gang.workload_spec(), gang.spec()}) {
    if (group) rank.created = std::min(rank.created, group->created);
  }
  if (const PriorityClass* named = GroupClass(gang, classes)) rank.priority = named->value;
  return rank;
}

std::string DefinitionProblem(const Gang& gang) {
  if (!gang.group) return {};
  const std::string& kind = gang.group->ref.kind;
  const auto object = [&] { return fmt::format("{} {}", kind.substr(kind.rfind('/') + 1), gang.group->ref.name); };
  if (gang.spec()) {
    return gang.spec()->problem.empty()
               ? ""
               : fmt::format("waits for {} to be corrected: {}", object(), gang.spec()->problem);
  }
  const bool declared =
      std::ranges::any_of(gang.members, [](const Member* member) { return member->pod.membership->declared_by_pods; });
  return declared ? ""
                  : fmt::format("waits for its {} ({}), which does not exist or which Muster may not list", object(),
                                kind.substr(0, kind.rfind('/')));
}

QueueChoice ChooseQueue(Cluster& cluster, const std::string& ns, const std::string& wanted, bool is_hint) {
  QueueTree& queues = cluster.queues;
  std::string name = is_hint && !queues.Find(wanted) ? "" : wanted;
  if (name.empty() || name == kDefaultQueue) {
    const auto named = cluster.namespace_queues.find(ns);
    const QueueNode* quota = queues.OfNamespace(ns);
    name = quota                                                     ? quota->name
           : name.empty() && named != cluster.namespace_queues.end() ? named->second
                                                                     : std::string(kDefaultQueue);
  }
  QueueNode* queue = queues.Find(name);
  const auto refused = [&](std::string_view why) -> QueueChoice {
    return {queues.Find(std::string(kDefaultQueue)), fmt::format("is in queue {}, which {}", name, why)};
  };
  if (!queue) {
    const QueueSpecs::Problem* problem = queues.specs().ProblemOfName(name);
    QueueChoice choice = refused(problem ? "is not valid: " + problem->message : "does not exist");
    choice.invalid = problem != nullptr;
    return choice;
  }
  for (const QueueNode* up = queue; up; up = up->parent) {
    const std::vector<std::string>& allowed = up->spec.namespaces;
    const bool foreign =
        up->spec.covers_namespace ? up->spec.ref.ns != ns : !allowed.empty() && std::ranges::count(allowed, ns) == 0;
    if (foreign) return refused(fmt::format("does not take work from namespace {}", ns));
  }
  for (const QueueNode* up = queue; up; up = up->parent) {
    if (up->spec.closed)
      return {queue, refused(up == queue ? "is closed" : "is below closed queue " + up->name).refusal};
  }
  return {queue};
}

std::vector<LateMembers> LateMembersOf(const Gang& gang) {
  std::vector<LateMembers> late;
  if (!gang.group || std::ranges::none_of(gang.members, IsLive)) return late;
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
