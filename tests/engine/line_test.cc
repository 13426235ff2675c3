#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "tests/engine/builders.h"

namespace muster {
namespace {

TEST(Line, PodsOfTheSameSecondGoInOneOrderWhicheverIsSeenFirst) {
  std::vector<std::string> names = {"experiment-10", "experiment-2", "final", "baseline"};
  std::ranges::sort(names);
  do {
    Engine engine{Settings{}};
    engine.Set(GpuMachine("n", 4));
    for (const std::string& name : names) engine.Set(WaitingPod(name, Asking(1)));
    std::vector<std::string> bound;
    for (const Decision& decision : engine.Decide({})) {
      if (const auto* bind = std::get_if<Bind>(&decision)) bound.push_back(bind->pod.name);
    }
    EXPECT_EQ(bound, (std::vector<std::string>{"baseline", "experiment-2", "experiment-10", "final"}));
  } while (std::ranges::next_permutation(names).found);
}

}  // namespace
}  // namespace muster
