#pragma once

#include <list>
#include <string>

#include "engine/gangs/member.h"

namespace muster {

// The places that a running gang's members have left, and to which their replacements may come.
struct Vacancies {
  struct Place {
    ObjectRef member;
    Pod pod;  // Like it, without its claims.
    ShapeRef shape;
    std::string node;       // Empty if it is not known.
    bool had_job = false;   // Its job's object existed.
    Time expires = kNever;  // Until it is first looked at.
  };

  // Requires: the member is placed, and is in a gang that has been synced.
  void Add(const Member& member, ShapeTable& shapes, std::string node);
  // A pod of the gang has been given a place, on this node.
  void Fill(const Member& member, const std::string& node);

  std::list<Place> places;
  bool changed = false;  // Since a hold was laid on them.
  // The gang was preempted, and has lost its right to these. They only keep younger work from overtaking it while its
  // job is suspended, so they are held all or not at all, and just until its new pods have had their turn.
  bool only_in_line = false;

  // As they were, since a gang with no pods has none of its own.
  std::string queue;
  int32_t priority = 0;
  bool pinned = false;
};

}  // namespace muster
