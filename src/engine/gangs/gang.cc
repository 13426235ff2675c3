#include "engine/gangs/gang.h"

#include <chrono>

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
  if (definition()) refs.push_back(definition()->ref);
  if (!members.empty()) refs.push_back(members[0]->pod.ref);
  return refs;
}

bool Backfilled(const Member& member, const Hold& hold) {
  if (hold.awaits != Hold::Awaits::kRunningWork || !member.ours || !member.bound() || member.promised_end == kNever ||
      member.draws_on_reservation)
    return false;
  const Gang& gang = *member.gang;
  // Work that outranks the hold's owner would only take the place again.
  if (&gang == hold.owner || (hold.priority && gang.rank.priority > *hold.priority)) return false;
  return member.since >= std::chrono::floor<std::chrono::seconds>(hold.since);
}

}  // namespace muster
