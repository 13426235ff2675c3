#include "objects/users/stamp.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <cctype>
#include <optional>
#include <utility>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/kinds.h"
#include "objects/own_keys.h"

namespace muster {
namespace {

// Empty for a kind that may keep it anywhere.
std::string_view SchedulerNamedBy(const Json& kind, const Json& object) {
  const std::string_view group = kind["group"].String();
  if (!group.empty() && group != "apps" && group != "batch") return {};
  Json spec = object["spec"];
  if (kind["kind"].String() == "CronJob") spec = spec["jobTemplate"]["spec"];
  if (!group.empty()) spec = spec["template"]["spec"];
  return spec["schedulerName"].String();
}

// The controller, or failing that the first.
Json ChiefOwnerReference(const Json& metadata) {
  const std::vector<Json> owners = metadata["ownerReferences"].Items();
  const auto controller = std::ranges::find_if(owners, [](const Json& owner) { return owner["controller"].Bool(); });
  if (controller != owners.end()) return *controller;
  return owners.empty() ? Json() : owners.front();
}

class UserStamper {
 public:
  UserStamper(const Json& request, bool by_controller, const StampRules& rules)
      : request_(request),
        object_(request["object"]),
        old_(request["oldObject"]),
        caller_(request["userInfo"]),
        given_(object_["metadata"]["annotations"][kUserAnnotation]),
        kind_(request["kind"]["kind"].String()),
        scheduler_(SchedulerNamedBy(request["kind"], object_)),
        by_controller_(by_controller),
        rules_(rules) {}

  Stamping Stamp() && {
    CheckKeys();
    const std::string user = User();
    if (given_ ? !user.empty() && given_.String() == user : user.empty()) return std::move(result_);
    if (given_ && !by_controller_) {
      result_.warnings.push_back(fmt::format("{} is set by Muster, and the value given is ignored", kUserAnnotation));
    }
    result_.patch = PatchTo(user);
    return std::move(result_);
  }

 private:
  bool IsOurs(std::string_view scheduler) const { return std::ranges::count(rules_.scheduler_names, scheduler) > 0; }

  bool Trusted() const {
    const std::vector<std::string> groups = caller_["groups"].Strings();
    return std::ranges::count(rules_.trusted.users, caller_["username"].String()) > 0 ||
           std::ranges::find_first_of(groups, rules_.trusted.groups) != groups.end();
  }

  // Only of keys that this request brings, so that an old slip does not stand in the way of other changes.
  void CheckKeys() {
    const std::vector<OwnKey> before = FindOwnKeys(old_);
    for (const OwnKey& key : FindOwnKeys(object_)) {
      const auto same = [&](const OwnKey& other) {
        return other.key == key.key && other.is_label == key.is_label && other.in_template == key.in_template;
      };
      if (std::ranges::any_of(before, same)) continue;
      if (!key.known()) result_.warnings.push_back(key.Warning());
      if (key.key != kUserAnnotation || !key.in_template) continue;
      if (key.is_label) RefuseLabel(key.value);
      result_.warnings.push_back(fmt::format("{} is ignored in a template: pods get their workload's user", key.key));
    }
    const Json label = object_["metadata"]["labels"][kUserAnnotation];
    const Json old_label = old_["metadata"]["labels"][kUserAnnotation];
    if (label && (!old_label || old_label.String() != label.String())) RefuseLabel(label);
  }

  // Were it removed instead, a controller that selects by it would create pods without end.
  [[noreturn]] static void RefuseLabel(const Json& label) {
    label.Fail("this is an annotation that Muster sets, and may not be used as a label");
  }

  // Empty for none.
  std::string User() const {
    if (kind_ == "Binding") return {};  // Its annotations are copied to the pod.
    if (!old_) return UserOfNewObject();
    if (const Json stamp = old_["metadata"]["annotations"][kUserAnnotation]) return std::string(stamp.String());
    const bool comes_to_muster = scheduler_ != SchedulerNamedBy(request_["kind"], old_) &&
                                 request_["subResource"].String().empty() && (given_ || IsOurs(scheduler_));
    // A Deployment copies its annotations to a ReplicaSet that it takes up again, and retries until they are there.
    const bool copied = by_controller_ && kind_ == "ReplicaSet" && given_ && ChiefOwnerReference(object_["metadata"]);
    return comes_to_muster || copied ? UserOfNewObject() : "";
  }

  std::string UserOfNewObject() const {
    const Json owner = ChiefOwnerReference(object_["metadata"]);
    const bool trusted = Trusted();
    if (owner && (by_controller_ || trusted || CallerIsPod(owner["uid"].String()))) {
      std::string inherited =
          UserOf(owner["apiVersion"].String(), owner["kind"].String(), owner["name"].String(), owner["uid"].String());
      if (!inherited.empty()) return inherited;
    }
    if (trusted && given_) return NamedUser();
    // A controller only passes on what someone else asked for.
    if (owner && by_controller_) return {};
    const std::string by_labels = by_controller_ || trusted ? UserOfLabelledWorkload() : "";
    return by_labels.empty() ? std::string(caller_["username"].String()) : by_labels;
  }

  // As a Spark driver is, when it creates its executors. The API server takes this from the caller's token.
  bool CallerIsPod(std::string_view uid) const {
    return std::ranges::count(caller_["extra"]["authentication.kubernetes.io/pod-uid"].Strings(), uid) > 0;
  }

  std::string UserOf(std::string_view api_version, std::string_view kind, std::string_view name,
                     std::string_view uid) const {
    const size_t slash = api_version.find('/');
    const std::string_view group = api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
    for (const StampedKind& stamped : StampedKinds()) {
      if (stamped.group != group || stamped.name != kind) continue;
      const OwnerStamp stamp = rules_.find_owner(
          api_version, stamped.plural,
          {std::string(kind), std::string(request_["namespace"].String()), std::string(name), std::string(uid)});
      // Nothing guards the annotation on other schedulers' pods, so it must not reach ours, even by way of a workload
      // that changes its scheduler later. Among that scheduler's own it stands: it may be another Muster's stamp.
      const std::string& theirs = stamp.pod_scheduler;
      const bool stays_theirs = theirs == scheduler_ && (kind_ == "Pod" || by_controller_);
      return theirs.empty() || IsOurs(theirs) || stays_theirs ? stamp.user : "";
    }
    return {};
  }

  // Some operators add the owner reference only after they have created the pod.
  std::string UserOfLabelledWorkload() const {
    if (kind_ != "Pod") return {};
    std::optional<Membership> membership;
    try {
      const Json metadata = object_["metadata"];
      membership = ReadMembership({Metadata(metadata), request_["namespace"].String(), object_["spec"], metadata});
    } catch (const FieldError&) {
      return {};  // The scheduler says what is wrong with it.
    }
    if (!membership) return {};
    const ObjectRef& workload = membership->workload.empty() ? membership->group : membership->workload;
    const Kind* kind = FindKind(workload.kind);
    if (kind == nullptr || kind->expand == nullptr || workload.empty()) return {};
    return UserOf(fmt::format("{}/{}", kind->group, kind->versions.front()), kind->name, workload.name, {});
  }

  std::string NamedUser() const {
    constexpr size_t kLongestName = 253;
    const std::string_view name = given_.String();
    if (name.empty() || name.size() > kLongestName ||
        std::ranges::any_of(name, [](unsigned char letter) { return std::iscntrl(letter) != 0; })) {
      given_.Fail(fmt::format("expected a user's name of 1 to {} bytes, with no control characters", kLongestName));
    }
    return std::string(name);
  }

  std::string PatchTo(const std::string& user) const {
    boost::json::object step{{"op", user.empty() ? "remove" : "add"},
                             {"path", "/metadata/annotations/muster.dev~1user"}};
    if (!object_["metadata"]["annotations"]) {
      step["path"] = "/metadata/annotations";
      step["value"].emplace_object()[kUserAnnotation] = user;
    } else if (!user.empty()) {
      step["value"] = user;
    }
    return '[' + boost::json::serialize(step) + ']';
  }

  const Json request_;
  const Json object_;
  const Json old_;
  const Json caller_;
  const Json given_;
  const std::string_view kind_;
  const std::string_view scheduler_;
  const bool by_controller_;
  const StampRules& rules_;
  Stamping result_;
};

}  // namespace

std::vector<StampedKind> StampedKinds() {
  std::vector<StampedKind> kinds = {{"", "Pod", "pods"}, {"batch", "CronJob", "cronjobs"}};
  for (const Kind& kind : AllKinds()) {
    if (kind.expand != nullptr || kind.derive != nullptr || kind.name.ends_with("PodGroup"))
      kinds.push_back({kind.group, kind.name, kind.plural});
  }
  return kinds;
}

OwnerStamp ReadOwnerStamp(const Json& object, std::string_view uid) {
  if (!uid.empty() && object["metadata"]["uid"].String() != uid) return {};
  return {std::string(object["metadata"]["annotations"][kUserAnnotation].String()),
          std::string(object["kind"].String() == "Pod" ? object["spec"]["schedulerName"].String() : "")};
}

Stamping StampUser(const Json& request, bool by_controller, const StampRules& rules) {
  return UserStamper(request, by_controller, rules).Stamp();
}

}  // namespace muster
