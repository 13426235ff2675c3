#pragma once

#include <boost/container/small_vector.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/shape.h"
#include "engine/gangs/member.h"
#include "model/group.h"
#include "model/pod.h"
#include "model/wishes.h"

namespace muster {

// Members that an operator will create only once others have started.
struct LateMembers {
  Pod pod;
  int missing = 0;
  ShapeRef shape;
  std::vector<std::string> shared_claims;
  int part = 0;
};

// What a gang needs in order to be of use, as a tree. Placing, moving, holding and choosing victims all go by it.
// A lone pod has a tree of one part.
struct GangSpec {
  struct Part {
    int parent = -1;
    std::string_view name;
    int min_pods = 1;          // With those of its children.
    int min_children = 0;      // That are complete.
    bool required = false;     // Its parent is not complete without it.
    bool subgroup = true;      // False for a part that only keeps a role's pods together.
    bool exclusive = false;    // As GroupRequest::exclusive.
    bool indivisible = false;  // None of its pods is evicted without the rest.
    const TopologyWish* topology = nullptr;
    std::vector<int> children;
  };
  // Some APIs let roles cut across subgroups, so their minimums stand beside the tree.
  struct RoleMinimum {
    std::string_view name;
    int min_pods = 0;
  };

  // The root is first, and each part comes after its parent. A SubgroupPolicy gives one part, with a child for each of
  // its subgroups. Names and topologies point into pods and Groups, and are valid until the gang is next touched.
  boost::container::small_vector<Part, 1> parts = {Part{}};
  std::vector<RoleMinimum> roles;

  int min_members() const { return parts[0].min_pods; }
  bool flat() const { return parts.size() == 1; }
  bool IsWithin(int part, int ancestor) const {
    return part == ancestor || (part > ancestor && IsWithin(parts[part].parent, ancestor));
  }
};

// Adds the parts below the root, and sets the `part` of each member and late member.
void AddSubgroups(GangSpec& spec, std::span<const SubgroupPolicy> policies, std::span<Member* const> members,
                  std::span<LateMembers> late);

// Some set of a gang's pods, counted in its tree. Each change costs O(depth + roles).
class Tally {
 public:
  explicit Tally(const GangSpec& spec);
  // Of the members that count towards the minimum.
  static Tally OfCounted(const GangSpec& spec, std::span<Member* const> members);

  void Add(int part, std::string_view role, int pods);
  void Add(const Member& member, int sign) { Add(member.part, member.role(), sign); }

  int pods(int part) const { return parts_[part].pods; }
  int complete_children(int part) const { return parts_[part].complete_children; }
  int role_pods(size_t role) const { return roles_[role]; }
  bool Complete(int part) const;
  // Whether the rest would be of use without these: the gang keeps its minimum, and each subgroup stays complete or
  // goes altogether. Requires: they are counted.
  bool CanSpare(std::span<Member* const> members);

 private:
  struct Counts {
    int pods = 0;
    int complete_children = 0;
    int lacking_children = 0;  // Required, and not complete.
  };

  const GangSpec* spec_;
  std::vector<Counts> parts_;
  std::vector<int> roles_;
};

// The bound members of each optional subgroup that has too few to be of use.
std::vector<std::vector<Member*>> IncompleteSubgroups(const GangSpec& spec, std::span<Member* const> members);

// Operators spell a role one way in the spec and another on the pod.
bool SameRole(std::string_view a, std::string_view b);

}  // namespace muster
