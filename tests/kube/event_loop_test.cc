#include "kube/event_loop.h"

#include <gtest/gtest.h>

#include <thread>

#include "tests/support/wait.h"

namespace muster {
namespace {

TEST(EventLoops, AreBusyInATaskAndNotWhileTheyWait) {
  EventLoop loop;
  SteadyClock::duration busy_in_task{};
  std::thread other([&] {
    WaitUntil("the loop waits", [&] { return loop.BusyFor().count() == 0; });
    loop.Post([&] { WaitUntil("the loop is busy", [&] { return (busy_in_task = loop.BusyFor()).count() > 0; }); });
    loop.Stop();
  });
  loop.Run();
  other.join();
  EXPECT_GT(busy_in_task.count(), 0);
}

TEST(EventLoops, GatheringDelaysNeitherTimersNorWhatIsAlreadyThere) {
  EventLoop loop;
  loop.GatherFor(std::chrono::hours(1));
  Timer timer(loop);
  int posted = 0;
  for (int round = 1; round <= 3; ++round) {
    timer.Start(std::chrono::milliseconds(2), [&] { loop.Post([&] { ++posted; }); });
    EXPECT_TRUE(loop.RunUntil([&] { return posted == round; }, kPatience));
  }
}

// As a long search does, a slice at a time.
TEST(EventLoops, ServeDescriptorsAndTimersBetweenTheStepsOfEndlessWork) {
  EventLoop loop;
  Timer next_step(loop);
  Timer other(loop);
  std::string order;
  std::function<void()> step = [&] {
    order += "step ";
    loop.Post([&] { order += "descriptor "; });
    other.Start({}, [&] { order += "timer "; });
    next_step.Start({}, step);
  };
  step();
  loop.RunUntil([&] { return order.size() > 40; });
  EXPECT_EQ(order, "step descriptor timer step descriptor timer step ");
}

}  // namespace
}  // namespace muster
