#pragma once

// Pieces from which the generators make jobs.

#include <string>

#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/world/controllers.h"

namespace muster::properties {

// Pods that ask for no GPU yet, in a gang by their labels if there are several. None is created again.
Job PlainJob(const std::string& name, int size, int min_members);

// A copy of the shared, immutable part with a change.
template <typename T, typename Change>
void Amend(std::shared_ptr<const T>& part, Change change) {
  T copy = part ? *part : T{};
  change(copy);
  part = std::make_shared<const T>(std::move(copy));
}

void AskForGpus(ApiServer& api, Pod& pod, const GpuAsk& ask);
void AddLabel(Pod& pod, std::string_view key, const std::string& value);
void AddHostPort(Pod& pod, int port);
// Keeps the pod off the nodes of pods with this label.
void Shun(Pod& pod, std::string_view key, const std::string& value);
void RequireOneRack(Pod& pod);

// Has a PodGroup define the gang instead.
void AddPodGroup(Job& job, int min_members);
// Splits the pods, in order, into subgroups that must each lie in one domain of `level`. Requires: it has a PodGroup.
void AddSubgroups(Job& job, int size, int min_subgroups, std::string_view level);
// Splits the pods into branches, and those into parts. Either level may have optional subgroups, and must keep each in
// one rack and on one node. Requires: it has a PodGroup, and 4, 6 or 8 pods.
void AddRandomTree(Job& job, Dice& dice, bool parts_share_a_node);

}  // namespace muster::properties
