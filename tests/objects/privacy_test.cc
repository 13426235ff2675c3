#include "objects/writes/privacy.h"

#include <gtest/gtest.h>

#include <utility>

namespace muster {
namespace {

TEST(HideOtherNamespaces, KeepsOnlyTheReadersOwnNames) {
  const std::pair<const char*, const char*> cases[] = {
      {"Preempted by gang nlp/big.v2, whose priority 9 is above 0",
       "Preempted by a gang of another namespace, whose priority 9 is above 0"},
      {"Capacity is held for pod ml/mine, pod ml2/x, reservation ops/drain.",
       "Capacity is held for pod ml/mine, a pod of another namespace, a reservation of another namespace."},
      {"Reclaimed for pod nlp/a: queue nlp/quota needs its guarantee",
       "Reclaimed for a pod of another namespace: a queue of another namespace needs its guarantee"},
      {"pod needs 8 nvidia.com/gpu; claim example.com/x  ", "pod needs 8 nvidia.com/gpu; claim example.com/x  "},
      {"but queue quotas/team has a limit of 2", "but queue quotas/team has a limit of 2"},
      {"", ""},
  };
  for (const auto& [text, shown] : cases) EXPECT_EQ(HideOtherNamespaces(text, "ml"), shown);
}

}  // namespace
}  // namespace muster
