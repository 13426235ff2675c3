#include "scheduler/webhook/user_hooks.h"

#include <fmt/format.h>

#include <boost/json.hpp>

#include "objects/users/stamp.h"

namespace muster {
namespace {

// Whoever may create pods in every namespace can act as anyone already, so believing its owner references is no loss.
constexpr std::string_view kCallerIsController =
    "((request.userInfo.username.startsWith('system:') || 'system:masters' in request.userInfo.?groups.orValue([])) && "
    "authorizer.group(request.resource.group).resource(request.resource.resource).check('create').allowed())";

// As SchedulerNamedBy. Requires: the kind is built in.
std::string SchedulerInCel(std::string_view object) {
  return fmt::format(
      "(request.kind.kind == 'Pod' ? {0}.?spec : request.kind.kind == 'CronJob' ? "
      "{0}.?spec.?jobTemplate.?spec.?template.?spec : {0}.?spec.?template.?spec).?schedulerName.orValue('')",
      object);
}

// What a request does, in CEL.
struct UserConditions {
  std::string claims;     // It brings a user that has to be checked, or drops one.
  std::string concerned;  // It may need a stamp or a warning.
};

UserConditions ConditionsFor(const std::vector<std::string>& scheduler_names, bool by_controller) {
  const auto key_in = [](std::string_view object, std::string_view map) {
    return fmt::format("{}.metadata.?{}[?'{}']", object, map, kUserAnnotation);
  };
  const auto gains_key = [](std::string_view map) {
    return fmt::format(
        "object.metadata.?{0}.orValue({{}}).exists(k, k.startsWith('muster.dev/') && "
        "!(k in oldObject.metadata.?{0}.orValue({{}})))",
        map);
  };
  const std::string user = key_in("object", "annotations");
  const std::string old_user = key_in("oldObject", "annotations");
  const std::string label = key_in("object", "labels");
  const std::string built_in = "request.kind.group in ['', 'apps', 'batch']";
  // An operator may set its pods' scheduler itself, so any custom kind may be ours.
  const std::string ours = fmt::format("(!({}) || {} in {})", built_in, SchedulerInCel("object"),
                                       boost::json::serialize(boost::json::value_from(scheduler_names)));
  // A Deployment copies its own annotation, which has been checked, to its ReplicaSets.
  const std::string copied = fmt::format(
      "({} && request.kind.kind == 'ReplicaSet' && (oldObject == null || !{}.hasValue()) && "
      "object.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion == 'apps/v1' && o.kind == 'Deployment'))",
      by_controller, old_user);
  return {.claims = fmt::format(
              "(request.kind.kind == 'Binding' ? {user}.hasValue() || {label}.hasValue() : "
              "(request.kind.kind != 'Pod' || {ours}) && !{copied} && (oldObject == null ? "
              "{label}.hasValue() || {user}.orValue(request.userInfo.username) != request.userInfo.username : "
              "{user} != {old_user} || ({label}.hasValue() && {label} != {old_label})))",
              fmt::arg("user", user), fmt::arg("old_user", old_user), fmt::arg("label", label),
              fmt::arg("old_label", key_in("oldObject", "labels")), fmt::arg("ours", ours), fmt::arg("copied", copied)),
          .concerned = fmt::format(
              "request.kind.kind != 'Binding' && request.?subResource.orValue('') == '' && "
              "(oldObject == null ? {ours} || {user}.hasValue() : {ours} && "
              "(request.kind.kind == 'Pod' ? {new_label} || {new_annotation} : "
              "!request.userInfo.username.startsWith('system:') || ({built_in} && {scheduler} != {old_scheduler})))",
              fmt::arg("user", user), fmt::arg("ours", ours), fmt::arg("new_label", gains_key("labels")),
              fmt::arg("new_annotation", gains_key("annotations")), fmt::arg("built_in", built_in),
              fmt::arg("scheduler", SchedulerInCel("object")), fmt::arg("old_scheduler", SchedulerInCel("oldObject")))};
}

// A write to a status, and a Binding, can change annotations too.
boost::json::array StampedRules(bool with_subresources) {
  using boost::json::array;
  array rules;
  for (const StampedKind& kind : StampedKinds()) {
    array resources;
    resources.emplace_back(kind.plural);
    if (with_subresources) resources.emplace_back(fmt::format("{}/status", kind.plural));
    if (with_subresources && kind.group.empty()) resources.insert(resources.end(), {"pods/binding", "bindings"});
    boost::json::object& rule = rules.emplace_back(boost::json::object()).get_object();
    rule["operations"] = array{"CREATE", "UPDATE"};
    rule["apiGroups"].emplace_array().emplace_back(kind.group);
    rule["apiVersions"].emplace_array().emplace_back("*");
    rule["resources"] = std::move(resources);
  }
  return rules;
}

}  // namespace

std::vector<UserHook> UserHooks(const std::vector<std::string>& scheduler_names) {
  std::vector<UserHook> hooks;
  // The guards come first, or they would take a stamp that was just added for a claim.
  for (const bool guard : {true, false}) {
    for (const bool by_controller : {false, true}) {
      const std::string_view path = by_controller ? kControllerHookPath : kUserHookPath;
      const UserConditions conditions = ConditionsFor(scheduler_names, by_controller);
      // One expression, so that the authorizer is asked last and only if need be.
      const std::string expression = fmt::format(
          "{} && {}{}", guard ? conditions.claims : fmt::format("{} && !{}", conditions.concerned, conditions.claims),
          by_controller ? "" : "!", kCallerIsController);
      boost::json::object entry{{"name", fmt::format("{}-{}.muster.dev", path.substr(1), guard ? "guard" : "stamp")},
                                {"rules", StampedRules(guard)},
                                {"failurePolicy", guard ? "Fail" : "Ignore"},
                                {"reinvocationPolicy", "IfNeeded"},
                                {"sideEffects", "None"},
                                {"timeoutSeconds", 5}};
      entry["admissionReviewVersions"].emplace_array().emplace_back("v1");
      entry["matchConditions"].emplace_array().emplace_back(
          boost::json::object{{"name", "concerns-the-user"}, {"expression", expression}});
      hooks.push_back({path, std::move(entry)});
    }
  }
  return hooks;
}

}  // namespace muster
