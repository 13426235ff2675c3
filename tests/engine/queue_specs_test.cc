#include "engine/quota/queue_specs.h"

#include <gtest/gtest.h>

#include "tests/engine/builders.h"

namespace muster {
namespace {

Queue Guaranteed(const std::string& name, const std::string& parent, int gpus, int gpus_in_force) {
  Queue queue = QueueNamed(name);
  queue.parent = parent;
  queue.guarantee = {{kGpu, gpus_in_force}};
  queue.in_force = std::make_shared<const Queue>(queue);
  queue.guarantee = {{kGpu, gpus}};
  return queue;
}

TEST(QueueSpecs, ANewLeaderBlamesTheQueueThatWasEdited) {
  QueueSpecs specs;
  for (const Queue& queue : {Guaranteed("p", "", 8, 8), Guaranteed("a", "p", 8, 4), Guaranteed("b", "p", 4, 4)})
    specs.Set(queue);
  specs.Resolve();
  EXPECT_TRUE(specs.ProblemOfName("a"));
  EXPECT_FALSE(specs.ProblemOfName("b"));
  EXPECT_EQ(specs.in_force().at("a").guarantee.Get(kGpu), 4);
  EXPECT_FALSE(specs.Set(Guaranteed("b", "p", 4, 1))) << "a status is no change to the tree";
}

TEST(QueueSpecs, AQueueTooFarDownIsRefused) {
  QueueSpecs specs;
  const auto name = [](int depth) { return "q" + std::to_string(depth); };
  for (int depth = 1; depth <= 1000; ++depth) {
    Queue queue = QueueNamed(name(depth));
    if (depth > 1) queue.parent = name(depth - 1);
    specs.Set(queue);
  }
  specs.Resolve();
  EXPECT_FALSE(specs.ProblemOfName(name(kMaxQueueDepth)));
  EXPECT_TRUE(specs.ProblemOfName(name(kMaxQueueDepth + 1)));
  EXPECT_EQ(specs.in_force().size(), kMaxQueueDepth + 1) << "with the default queue";
}

TEST(QueueSpecs, StoredSpecsThatMakeNoTreeAreDropped) {
  QueueSpecs specs;
  for (const Queue& queue : {Guaranteed("a", "b", 1, 1), Guaranteed("b", "a", 1, 1), Guaranteed("c", "gone", 1, 1)})
    specs.Set(queue);
  specs.Resolve();
  EXPECT_EQ(specs.in_force().size(), 1);
}

}  // namespace
}  // namespace muster
