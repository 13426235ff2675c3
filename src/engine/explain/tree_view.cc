#include "engine/explain/tree_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "engine/explain/wording.h"
#include "engine/gangs/gang_request.h"
#include "engine/policies/shared/gang_view.h"

namespace muster {

namespace {

std::string_view RoleOfPod(const Pod& pod) { return pod.membership ? std::string_view(pod.membership->role) : ""; }

std::string DescribeTopology(const GangSpec::Part& part) {
  const TopologyWish* wish = part.topology;
  if (!wish || wish->empty()) return {};
  if (!wish->required_level.empty() || wish->required_tier)
    return "in " + DescribeRequired(*wish) + (part.exclusive ? " of its own" : "");
  return "preferably in " +
         DescribeRequired({.required_level = wish->preferred_level, .required_tier = wish->preferred_tier});
}

class TreeViewer {
 public:
  explicit TreeViewer(const Gang& gang) : spec_(gang.spec), roles_(spec_.parts.size()) {
    for (const Member* member : gang.members) {
      Counts& counts = roles_[member->part][std::string(member->role())];
      counts.bound += member->bound() ? 1 : 0;
      counts.waiting += member->pending() ? 1 : 0;
    }
    for (const LateMembers& late : gang.wait ? std::span(gang.wait->late) : std::span<LateMembers>())
      roles_[late.part][std::string(RoleOfPod(late.pod))].to_come += late.missing;
    // A role that has no pods yet is often what the gang waits for.
    for (const auto& [name, least] : spec_.roles) {
      if (least > 0 && PartsWith(name) == 0) roles_[0][std::string(name)];
    }
    AddContents(0, kNoRow);
  }

  std::vector<GangDetails::Part>& rows() { return rows_; }

  // The last row that counts such a pod; kNoRow for one that the root alone does.
  size_t RowOf(int part, const Pod& pod) const { return roles_[part].at(std::string(RoleOfPod(pod))).row; }

  void MarkLacking(size_t row) {
    for (; row != kNoRow; row = parents_[row]) rows_[row].lacks_room = true;
  }

 private:
  static constexpr size_t kNoRow = SIZE_MAX;

  struct Counts {
    int bound = 0;
    int waiting = 0;
    int to_come = 0;
    size_t row = kNoRow;
  };

  int64_t PartsWith(std::string_view role) const {
    return std::ranges::count_if(roles_, [&](const auto& roles) {
      return std::ranges::any_of(roles, [&](const auto& item) { return SameRole(item.first, role); });
    });
  }

  size_t AddRow(GangDetails::Part row, size_t parent) {
    row.depth = parent == kNoRow ? 0 : rows_[parent].depth + 1;
    rows_.push_back(std::move(row));
    parents_.push_back(parent);
    return rows_.size() - 1;
  }

  void AddContents(int index, size_t row) {
    const GangSpec::Part& part = spec_.parts[index];
    const bool names_roles = roles_[index].size() > 1 || (index == 0 && !spec_.flat());
    for (auto& [name, counts] : roles_[index]) {
      counts.row =
          names_roles ? AddRow({.name = name.empty() ? "(no role)" : name, .min_pods = MinimumOf(name)}, row) : row;
      for (size_t up = counts.row; up != kNoRow; up = parents_[up]) {
        rows_[up].bound += counts.bound;
        rows_[up].waiting += counts.waiting;
        rows_[up].to_come += counts.to_come;
      }
    }
    for (size_t i = 0; i < part.children.size(); ++i) {
      const GangSpec::Part& child = spec_.parts[part.children[i]];
      // A policy that has one subgroup, and needs no more, says nothing that the subgroup does not.
      if (!child.topology && child.children.size() == 1 && child.min_children <= 1) {
        AddContents(part.children[i], row);
        continue;
      }
      const bool numbered = !part.topology && (part.children.size() > 1 || part.min_children > 1);
      const std::string name = numbered ? fmt::format("{} #{}", child.name, i + 1) : std::string(child.name);
      const int min_pods = !child.topology ? 0 : child.subgroup ? child.min_pods : MinimumOf(name);
      const int min_children = child.topology || child.required ? child.min_children : 0;
      AddContents(
          part.children[i],
          AddRow(
              {.name = name, .min_pods = min_pods, .min_children = min_children, .topology = DescribeTopology(child)},
              row));
    }
  }

  // 0 for a role that is spread over several parts.
  int MinimumOf(std::string_view role) const {
    const auto found = std::ranges::find_if(spec_.roles, [&](const auto& each) { return SameRole(each.name, role); });
    return found != spec_.roles.end() && PartsWith(role) <= 1 ? found->min_pods : 0;
  }

  const GangSpec& spec_;
  std::vector<std::map<std::string, Counts>> roles_;  // By part.
  std::vector<GangDetails::Part> rows_;
  std::vector<size_t> parents_;  // By row.
};

// Adds the rows' pods in order, and finds by halving the first row with which they no longer fit.
void MarkWhatLacksRoom(Cluster& cluster, Gang& gang, TreeViewer& viewer) {
  GangRequest request = MinimumRequest(cluster, gang);
  std::map<size_t, std::vector<std::pair<PodRequest, int>>> by_row;
  for (Member* member : request.members)
    by_row[viewer.RowOf(member->part, member->pod)].push_back({{&member->allocation}, member->part});
  auto placeholder = request.placeholders.begin();
  for (const LateMembers& late : gang.wait->late) {
    for (int i = 0; i < late.missing; ++i)
      by_row[viewer.RowOf(late.part, late.pod)].push_back({{&placeholder++->allocation}, late.part});
  }
  std::vector<size_t> rows;
  rows.reserve(by_row.size());
  for (const auto& [row, pods] : by_row) rows.push_back(row);

  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, gang, txn);
  const WorkMeter::Limit limit(cluster.work, 8 * cluster.settings.work_per_decide + 1'000'000);
  const auto lacking = std::ranges::partition_point(rows, [&](size_t last) {
    std::vector<std::pair<PodRequest, int>> pods;
    for (auto row = by_row.begin(); row != by_row.upper_bound(last); ++row)
      pods.insert(pods.end(), row->second.begin(), row->second.end());
    return cluster.placer.Fits(ArrangeInTree(gang, pods));
  });
  if (lacking != rows.end() && !cluster.work.exhausted()) viewer.MarkLacking(*lacking);
}

}  // namespace

std::vector<GangDetails::Part> TreeOf(Cluster& cluster, Gang& gang) {
  TreeViewer viewer(gang);
  const bool lacks_minimum = gang.phase == GangPhase::kStarting || gang.phase == GangPhase::kRepairing;
  if (lacks_minimum && !viewer.rows().empty()) MarkWhatLacksRoom(cluster, gang, viewer);
  return std::move(viewer.rows());
}

}  // namespace muster
