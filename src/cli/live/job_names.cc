#include "cli/live/job_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <stdexcept>
#include <variant>

#include "formats/table.h"

namespace muster {
namespace {

// `kubeflow.org/TFJob` and `tfjobs.kubeflow.org` both become `tfjob`.
std::string PlainKind(std::string_view text) {
  static const std::map<std::string, std::string> kShortNames = {
      {"po", "pod"},          {"pg", "podgroup"},   {"vcjob", "job"},          {"deploy", "deployment"},
      {"sts", "statefulset"}, {"rs", "replicaset"}, {"lws", "leaderworkerset"}};
  text.remove_prefix(text.find('/') + 1);
  std::string kind(text.substr(0, text.find('.')));
  std::ranges::transform(kind, kind.begin(), [](unsigned char c) { return std::tolower(c); });
  if (const auto known = kShortNames.find(kind); known != kShortNames.end()) return known->second;
  if (kind.ends_with('s')) kind.pop_back();
  return kind;
}

struct JobName {
  std::string kind;  // Empty for any.
  std::string_view name;

  static JobName From(std::string_view text) {
    const size_t slash = text.find('/');
    return {slash == std::string_view::npos ? "" : PlainKind(text.substr(0, slash)), text.substr(slash + 1)};
  }

  bool Is(const ObjectRef& ref) const { return ref.name == name && (kind.empty() || PlainKind(ref.kind) == kind); }
  bool IsGangOf(const Membership& member) const {
    const bool numbered = !member.instance.empty() && name == member.group.name + '-' + member.instance;
    return Is(member.group) || Is(member.workload) ||
           ((kind.empty() || kind == "gang") && (numbered || member.group.name == name));
  }
};

}  // namespace

std::vector<NameInNamespace> ReadingsOf(const std::string& text, const std::string& ns) {
  std::vector<NameInNamespace> readings = {{ns, text}};
  if (const size_t slash = text.find('/'); slash != std::string::npos && slash > 0)
    readings.push_back({text.substr(0, slash), text.substr(slash + 1)});
  return readings;
}

std::vector<const Object*> ObjectsNamed(const ClusterCopy& copy, const std::string& ns, std::string_view text) {
  const JobName wanted = JobName::From(text);
  if (wanted.name.empty()) return {};
  std::vector<const Object*> pods;
  std::vector<const Object*> groups;
  // A RayJob or TrainJob is known by the workload that it has made.
  std::set<std::string> made;
  for (const Object& object : copy.objects) {
    const auto* group = std::get_if<Group>(&object);
    if (group != nullptr && group->ref.ns == ns && wanted.Is(group->links.parent)) made.insert(group->ref.Key());
  }
  const auto is_made = [&](const Membership& member) {
    return !made.empty() && (made.contains(member.group.Key()) || made.contains(member.workload.Key()));
  };
  for (const Object& object : copy.objects) {
    if (RefOf(object).ns != ns) continue;
    if (const auto* group = std::get_if<Group>(&object);
        group != nullptr && (wanted.Is(group->ref) || made.contains(group->ref.Key())))
      groups.push_back(&object);
    const auto* pod = std::get_if<Pod>(&object);
    if (pod == nullptr) continue;
    if (wanted.Is(pod->ref)) return {&object};
    if ((pod->membership && (wanted.IsGangOf(*pod->membership) || is_made(*pod->membership))) ||
        std::ranges::any_of(copy.extras.at(pod->ref.uid).controllers,
                            [&](const ObjectRef& ref) { return wanted.Is(ref); }))
      pods.push_back(&object);
  }
  std::ranges::stable_sort(pods, {}, [](const Object* object) {
    const Pod& pod = std::get<Pod>(*object);
    return std::pair(pod.finished(), !pod.node_name.empty());
  });
  return pods.empty() ? groups : pods;
}

const Group* WorkloadNamed(const ClusterCopy& copy, const std::string& ns, std::string_view text) {
  const JobName wanted = JobName::From(text);
  const Group* found = nullptr;
  for (const Object& object : copy.objects) {
    if (RefOf(object).ns != ns || !wanted.Is(RefOf(object))) continue;
    if (std::holds_alternative<Pod>(object)) return nullptr;
    const auto* group = std::get_if<Group>(&object);
    // What a workload makes often has its name.
    if (group != nullptr && (found == nullptr || found->status || found->links.parent.Key() == group->ref.Key()))
      found = group;
  }
  return found;
}

std::string TitleOfGang(const Pod& pod) {
  if (!pod.membership) return "pod " + pod.ref.Path();
  const std::string& instance = pod.membership->instance;
  return "gang " + pod.membership->group.Path() + (instance.empty() ? "" : '-' + instance);
}

void FailToFind(const std::vector<NameInNamespace>& searched, const std::string& forbidden_ns) {
  if (searched.empty()) throw std::runtime_error(Printable("you may not list pods in namespace " + forbidden_ns));
  std::string text = fmt::format("namespace {} has no pod, gang, PodGroup or workload called \"{}\"", searched[0].ns,
                                 searched[0].name);
  if (searched.size() > 1)
    text += fmt::format(", and \"{}\" is not found in a namespace {}", searched[1].name, searched[1].ns);
  if (!forbidden_ns.empty()) text += ", and you may not list pods in a namespace " + forbidden_ns;
  throw std::runtime_error(Printable(text));
}

}  // namespace muster
