#include "engine/gangs/gang.h"

#include <algorithm>
#include <cctype>

namespace muster {
namespace {

std::string NameOf(const Gang& gang) {
  const bool numbered = !gang.members.empty() && !gang.members[0]->pod.membership->instance.empty();
  return numbered ? gang.group->ref.name + '-' + gang.members[0]->pod.membership->instance : gang.group->ref.name;
}

}  // namespace

std::string Gang::Subject() const { return group ? "gang " + NameOf(*this) : "pod"; }

std::string Gang::Title() const {
  return group ? "gang " + group->ref.ns + '/' + NameOf(*this) : "pod " + members[0]->pod.ref.Path();
}

std::vector<ObjectRef> Gang::Representatives() const {
  std::vector<ObjectRef> refs;
  if (spec()) refs.push_back(spec()->ref);
  if (!members.empty()) refs.push_back(members[0]->pod.ref);
  return refs;
}

bool SameRole(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

}  // namespace muster
