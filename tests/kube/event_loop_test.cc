#include "kube/event_loop.h"

#include <gtest/gtest.h>

#include <thread>

#include "tests/support/wait.h"

namespace muster {
namespace {

TEST(EventLoops, AreBusyInATaskAndNotWhileTheyWait) {
  EventLoop loop;
  std::thread other([&] {
    WaitUntil("the loop waits", [&] { return loop.BusyFor().count() == 0; });
    loop.Post([&] { WaitUntil("the loop is busy", [&] { return loop.BusyFor() > std::chrono::milliseconds(5); }); });
    loop.Stop();
  });
  loop.Run();
  other.join();
  EXPECT_GE(loop.BusyFor(), std::chrono::milliseconds(5));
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
