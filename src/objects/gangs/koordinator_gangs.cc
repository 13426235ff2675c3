// Koordinator's gangs that have no PodGroup, and its groups of gangs.

#include "objects/gangs/koordinator_gangs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "objects/api.h"

namespace muster {
namespace {

constexpr std::string_view kKoordinatorGang = "koordinator.sh/gang";

std::optional<Membership> JoinKoordinatorGang(const PodKeys& pod) {
  const Json name = FirstOf(pod.labels["pod-group.scheduling.sigs.k8s.io/name"],
                            pod.annotations["gang.scheduling.koordinator.sh/name"]);
  if (ReadText(name).empty()) return std::nullopt;
  Membership membership = pod.MemberOf(kKoordinatorGang, name);
  membership.declared_by_pods = true;
  membership.min_members = ReadCountText(FirstOf(pod.labels["pod-group.scheduling.sigs.k8s.io/min-available"],
                                                 pod.annotations["gang.scheduling.koordinator.sh/min-available"]));
  membership.timeout = ReadDuration(pod.annotations["gang.scheduling.koordinator.sh/waiting-time"]);
  if (membership.timeout == Duration{0}) membership.timeout.reset();
  const std::vector<std::string> gangs = ReadGangGroup(pod, pod.ns, membership.group.name);
  if (!gangs.empty()) JoinGangGroup(gangs, membership.min_members, membership);
  return membership;
}

}  // namespace

std::vector<std::string> ReadGangGroup(const Metadata& metadata, std::string_view ns, std::string_view gang) {
  const Json annotation = metadata.annotations["gang.scheduling.koordinator.sh/groups"];
  const std::string_view text = ReadText(annotation);
  if (text.empty()) return {};
  const std::string expected = R"(expected a JSON list such as ["team/master", "team/worker"])";
  std::vector<std::string> paths;
  try {
    paths = JsonParser().Parse(text).Strings();
  } catch (const JsonSyntaxError&) {
    annotation.Fail(expected);
  } catch (const FieldError&) {
    annotation.Fail(expected);
  }
  std::set<std::string> gangs = {std::string(gang)};
  for (const std::string& path : paths) {
    const size_t slash = path.find('/');
    if (slash == std::string::npos || slash + 1 == path.size())
      annotation.Fail(fmt::format("{}, found \"{}\"", expected, path));
    if (path.substr(0, slash) == ns) gangs.insert(path.substr(slash + 1));
  }
  if (gangs.size() == 1) return {};
  return {gangs.begin(), gangs.end()};
}

void JoinGangGroup(const std::vector<std::string>& gangs, std::optional<int> minimum, Membership& member) {
  const int own = std::max(minimum.value_or(1), 1);
  member.role = member.group.name;
  member.group = {
      .kind = std::string(kKoordinatorGang), .ns = member.group.ns, .name = fmt::to_string(fmt::join(gangs, "+"))};
  member.workload = {};
  member.declared_by_pods = true;
  member.min_members = own;
  member.final_size.reset();
  // The other gangs' pods will say how many they need. Until one has come, the group waits for it.
  for (const std::string& gang : gangs) member.role_minimums.emplace_back(gang, gang == member.role ? own : 1);
}

Api KoordinatorGangsApi() { return {.declared_gang = JoinKoordinatorGang}; }

}  // namespace muster
