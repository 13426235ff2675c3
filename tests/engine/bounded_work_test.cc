// Work is measured in the engine's own steps, so these tests do not depend on the machine.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "engine/engine.h"
#include "tests/engine/builders.h"

namespace muster {
namespace {

class BoundedWork : public testing::Test {
 protected:
  static constexpr int kNodes = 200;
  static constexpr int64_t kBudget = 4000;

  BoundedWork() {
    for (int i = 0; i < kNodes; ++i) engine_.Set(GpuMachine(NodeNamed(i), 8));
  }

  static std::string NodeNamed(int index) { return "n" + std::to_string(index); }

  void FillEveryGpu() {
    for (int i = 0; i < 8 * kNodes; ++i) {
      Pod pod = WaitingPod("running-" + std::to_string(i), Asking(1));
      pod.node_name = NodeNamed(i / 8);
      engine_.Set(std::move(pod));
    }
  }

  // One member to a node, by a host port.
  void SubmitUrgentGang(int size) {
    for (int i = 0; i < size; ++i) {
      Pod pod = WaitingPod("big-" + std::to_string(i), Asking(4));
      pod.membership = InGang("big", size);
      pod.relations = std::make_shared<const Relations>(Relations{.host_ports = {{.port = 29'500}}});
      pod.priority = 10;
      engine_.Set(std::move(pod));
    }
  }

  // Binds succeed, and victims go at once. True while the engine has more to do.
  bool DecideOnce() {
    for (const Decision& decision : engine_.Decide({})) {
      if (const auto* bind = std::get_if<Bind>(&decision)) {
        bound_[bind->pod.name] = bind->node;
        engine_.BindEnded(bind->pod, BindOutcome::kBound);
      } else if (const auto* evict = std::get_if<Evict>(&decision)) {
        ++evicted_;
        engine_.EvictionEnded(evict->pod, EvictionOutcome::kAccepted);
        engine_.Remove(Pod{.ref = evict->pod});
      }
    }
    return engine_.NextWake() <= Time{};
  }

  void ComeToRest() {
    for (int round = 0; DecideOnce(); ++round) ASSERT_LT(round, 1000);
  }

  Engine engine_{Settings{.work_per_decide = kBudget}};
  std::map<std::string, std::string> bound_;
  int evicted_ = 0;
};

TEST_F(BoundedWork, ALongSearchForVictimsLetsOthersGoFirstAndThenEnds) {
  FillEveryGpu();
  ComeToRest();
  SubmitUrgentGang(kNodes / 2);
  engine_.Set(WaitingPod("small", Asking(0)));
  ASSERT_TRUE(DecideOnce());
  EXPECT_TRUE(bound_.contains("small"));
  EXPECT_EQ(evicted_, 0) << "the search was not paused";
  EXPECT_LT(engine_.WorkOfLastDecide(), 4 * kBudget);

  ComeToRest();
  EXPECT_EQ(bound_.size(), kNodes / 2 + 1);
  EXPECT_EQ(evicted_, 4 * kNodes / 2);
}

TEST_F(BoundedWork, APausedPlacementIsNotBoundOnNodesThatWereTakenMeanwhile) {
  ComeToRest();
  SubmitUrgentGang(kNodes - 10);
  ASSERT_TRUE(DecideOnce());
  ASSERT_TRUE(bound_.empty()) << "the search was not paused";
  std::set<std::string> taken;
  for (int i = 0; i < 10; ++i) {
    Pod foreign = WaitingPod("foreign-" + std::to_string(i), Asking(8));
    foreign.scheduler_name = "default-scheduler";
    foreign.node_name = *taken.insert(NodeNamed(i)).first;
    engine_.Set(std::move(foreign));
  }
  ComeToRest();
  EXPECT_EQ(bound_.size(), kNodes - 10);
  for (const auto& [pod, node] : bound_) EXPECT_TRUE(taken.insert(node).second) << pod << " is on " << node;
}

}  // namespace
}  // namespace muster
