#include "cli/live/job_actions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json.hpp>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "cli/live/options.h"
#include "engine/explain/inspector.h"
#include "formats/table.h"
#include "kube/encoding.h"
#include "objects/job_orders.h"
#include "objects/kinds.h"
#include "objects/users/stamp.h"
#include "scheduler/wall_clock.h"

namespace muster {
namespace {

[[noreturn]] void RefuseAction(const std::string& why) { throw std::runtime_error(Printable(why)); }

std::string Spelt(const ObjectRef& ref) { return ref.kind.substr(ref.kind.find('/') + 1) + ' ' + ref.Path(); }

struct Caller {
  std::string name;
  bool administers = false;
};

Caller WhoCalls(ApiClient& client) {
  JsonParser parser;
  const auto review = [&](const char* path, const char* body) {
    const ApiResponse response = client.Call({.method = "POST", .path = path, .body = body});
    if (!response.ok()) RefuseAction("cannot ask the API server who you are: " + response.Message());
    return parser.Parse(response.body)["status"];
  };
  Caller caller;
  caller.name = review("/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}")["userInfo"]["username"].String();
  caller.administers =
      review("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
             R"({"spec":{"resourceAttributes":{"group":"muster.dev","resource":"queues","verb":"administer"}}})")
          ["allowed"]
              .Bool();
  return caller;
}

// One job, as its namespace shows it.
struct NamedJob {
  std::vector<const Pod*> pods;      // Those that have not finished.
  const Group* workload = nullptr;   // The object that stands for all of it, if any does.
  std::vector<const Group*> owners;  // Every object whose annotations count for it.
};

NamedJob GatherJob(const ClusterCopy& copy, const NameInNamespace& name, const std::vector<const Object*>& subjects) {
  const std::map<std::string, const Group*> groups = copy.GroupsByKey();
  NamedJob job{.workload = WorkloadNamed(copy, name.ns, name.name)};
  std::set<std::string> seen;
  const auto add_owner = [&](const ObjectRef& owner) {
    for (auto up = groups.find(owner.Key()); up != groups.end() && seen.insert(up->first).second;
         up = groups.find(up->second->links.parent.Key()))
      job.owners.push_back(up->second);
  };
  std::set<std::string> titles;
  for (const Object* subject : subjects) {
    const auto* pod = std::get_if<Pod>(subject);
    pod != nullptr ? void(titles.insert(TitleOfGang(*pod))) : add_owner(RefOf(*subject));
  }
  if (job.workload != nullptr) add_owner(job.workload->ref);
  for (const Object& object : copy.objects) {
    const auto* pod = std::get_if<Pod>(&object);
    if (pod == nullptr || pod->finished() || !titles.contains(TitleOfGang(*pod))) continue;
    job.pods.push_back(pod);
    if (pod->job) add_owner(*pod->job);
    if (pod->membership) add_owner(pod->membership->group);
    if (pod->membership) add_owner(pod->membership->workload);
  }
  const Membership* member = job.pods.empty() ? nullptr : job.pods[0]->membership.get();
  if (job.workload == nullptr && titles.size() == 1 && member != nullptr && member->instance.empty()) {
    for (const ObjectRef* ref : {&member->group, &member->workload}) {
      if (const auto found = groups.find(ref->Key()); found != groups.end()) job.workload = found->second;
    }
  }
  return job;
}

// The time at which its last pod was bound, by the cluster's clock and not by this machine's.
Time RequeueMark(const ClusterCopy& copy, const NamedJob& job, const std::string& name) {
  std::optional<Time> last;
  const Pod* running = nullptr;
  for (const Pod* pod : job.pods) {
    if (pod->node_name.empty() || pod->terminating) continue;
    if (pod->controller_uid.empty())
      RefuseAction(fmt::format("pod {} has no controller, so nothing would create it again", pod->ref.Path()));
    last = std::max(last.value_or(Time{}), pod->scheduled.value_or(WallTime()));
    running = pod;
  }
  if (running == nullptr) RefuseAction(name + " has no running pod, so there is nothing to requeue");
  Engine engine = EngineOver(copy, {.scheduler_names = {running->scheduler_name}});
  for (const std::string& warning : engine.Inspect().Warnings(running->ref))
    RefuseAction(fmt::format("{} would not come back. {}", name, warning));
  return *last;
}

struct StoredObject {
  ObjectRef ref;
  std::string path;
  std::string api_version;
  std::string user;
  std::optional<std::string> hold;
};

std::optional<StoredObject> FetchStored(ApiClient& client, const ObjectRef& ref) {
  const Kind& kind = *FindKind(ref.kind);
  for (const std::string_view version : kind.versions) {
    StoredObject stored{.ref = ref,
                        .api_version = fmt::format("{}{}{}", kind.group, kind.group.empty() ? "" : "/", version)};
    stored.path = fmt::format("/{}/{}/namespaces/{}/{}/{}", kind.group.empty() ? "api" : "apis", stored.api_version,
                              EscapeUrl(ref.ns), kind.plural, EscapeUrl(ref.name));
    const ApiResponse response = client.Call({.path = stored.path});
    if (response.status == 404) continue;
    if (!response.ok()) RefuseAction(fmt::format("cannot read {}: {}", Spelt(ref), response.Message()));
    JsonParser parser;
    const Json annotations = parser.Parse(response.body)["metadata"]["annotations"];
    stored.user = annotations[kUserAnnotation].String();
    if (annotations[kHoldKey]) stored.hold = annotations[kHoldKey].String();
    return stored;
  }
  return std::nullopt;
}

std::vector<ObjectRef> ObjectsToAnnotate(JobAction action, const NamedJob& job) {
  const bool releases = action == JobAction::kRelease;
  if (!releases && job.workload != nullptr) return {job.workload->ref};
  std::vector<ObjectRef> refs;
  // From the top, so that an operator does not copy the hold down again.
  for (auto owner = job.owners.rbegin(); releases && owner != job.owners.rend(); ++owner) {
    if ((*owner)->wishes.held) refs.push_back((*owner)->ref);
  }
  for (const Pod* pod : job.pods) {
    if (!releases || (pod->wishes && pod->wishes->held)) refs.push_back(pod->ref);
  }
  return refs;
}

void RequireRight(const Caller& caller, JobAction action, const StoredObject& object) {
  if (caller.administers) return;
  if (action == JobAction::kBump) RefuseAction("only an administrator may bump a job");
  if (!object.user.empty() && object.user != caller.name) {
    RefuseAction(fmt::format("{} belongs to {}, and you are {}: only its user or an administrator may act on it",
                             Spelt(object.ref), object.user, caller.name));
  }
  if (action != JobAction::kRequeue && object.hold == kAdministratorsHold)
    RefuseAction(Spelt(object.ref) + " is held by an administrator, and only an administrator may change that");
}

void Annotate(ApiClient& client, const StoredObject& object, std::string_view key, boost::json::value value) {
  boost::json::object patch;
  boost::json::object& metadata = patch["metadata"].emplace_object();
  metadata["uid"] = object.ref.uid;  // So that it is not applied to a new job of the same name.
  metadata["annotations"].emplace_object()[key] = std::move(value);
  const ApiResponse response = client.Call({.method = "PATCH",
                                            .path = object.path,
                                            .body = boost::json::serialize(patch),
                                            .content_type = "application/merge-patch+json"});
  if (!response.ok()) RefuseAction(fmt::format("cannot change {}: {}", Spelt(object.ref), response.Message()));
}

void RecordAction(ApiClient& client, JobAction action, const StoredObject& object, const std::string& user) {
  constexpr std::array kReasons = {"Held", "Released", "Bumped", "RequeueRequested"};
  constexpr std::array kDeeds = {"Held", "Released", "Moved to the front of its line", "Requeue requested"};
  const ObjectRef& ref = object.ref;
  const std::string now = FormatTime(WallTime());
  boost::json::object event{{"type", "Normal"},
                            {"reason", kReasons.at(static_cast<size_t>(action))},
                            {"message", fmt::format("{} by {}", kDeeds.at(static_cast<size_t>(action)), user)},
                            {"count", 1},
                            {"firstTimestamp", now},
                            {"lastTimestamp", now}};
  event["metadata"].emplace_object()["generateName"] = ref.name + '-';
  event["source"].emplace_object()["component"] = "muster-jobs";
  event["involvedObject"] = boost::json::object{{"apiVersion", object.api_version},
                                                {"kind", ref.kind.substr(ref.kind.find('/') + 1)},
                                                {"namespace", ref.ns},
                                                {"name", ref.name},
                                                {"uid", ref.uid}};
  const ApiResponse response = client.Call({.method = "POST",
                                            .path = fmt::format("/api/v1/namespaces/{}/events", EscapeUrl(ref.ns)),
                                            .body = boost::json::serialize(event)});
  if (!response.ok()) PrintNote("it is done, but no event says so: " + response.Message());
}

ActionTaken ActOnNamed(ApiClient& client, JobAction action, const ClusterCopy& copy, const NamedJob& job,
                       const std::string& name) {
  const Caller caller = WhoCalls(client);
  std::vector<StoredObject> objects;
  for (const ObjectRef& ref : ObjectsToAnnotate(action, job)) {
    std::optional<StoredObject> stored = FetchStored(client, ref);
    if (!stored || (action == JobAction::kRelease && !stored->hold)) continue;
    RequireRight(caller, action, *stored);
    objects.push_back(std::move(*stored));
  }
  if (objects.empty()) RefuseAction(name + (action == JobAction::kRelease ? " is not held" : " has finished"));
  const std::string time = FormatTime(action == JobAction::kRequeue ? RequeueMark(copy, job, name) : WallTime());
  ActionTaken taken{caller.name};
  for (const StoredObject& object : objects) {
    switch (action) {
      case JobAction::kHold:
        Annotate(client, object, kHoldKey, std::string(caller.administers ? kAdministratorsHold : "user").c_str());
        break;
      case JobAction::kRelease:
        Annotate(client, object, kHoldKey, nullptr);
        break;
      case JobAction::kBump:
        Annotate(client, object, kBumpedKey, (time + ' ' + object.ref.uid).c_str());
        break;
      case JobAction::kRequeue:
        Annotate(client, object, kRequeueKey, time.c_str());
        break;
    }
    if (taken.objects.empty()) RecordAction(client, action, object, caller.name);
    taken.objects.push_back(object.ref);
  }
  if (action == JobAction::kHold && std::ranges::any_of(job.pods, [](const Pod* p) { return !p->node_name.empty(); }))
    PrintNote("its running pods go on; to stop them too, use `muster jobs requeue`");
  return taken;
}

}  // namespace

ActionTaken ActOnJob(ApiClient& client, JobAction action, const std::vector<NameInNamespace>& readings) {
  std::vector<NameInNamespace> searched;
  bool forbidden = false;
  for (const NameInNamespace& name : readings) {
    const ClusterCopy copy = CopyCluster(client, name.ns);
    forbidden = !copy.usable;
    if (copy.usable) searched.push_back(name);
    const std::vector<const Object*> subjects = ObjectsNamed(copy, name.ns, name.name);
    if (!subjects.empty()) return ActOnNamed(client, action, copy, GatherJob(copy, name, subjects), name.name);
  }
  FailToFind(searched, forbidden ? readings.back().ns : "");
}

}  // namespace muster
