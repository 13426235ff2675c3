#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/objects/reading.h"

namespace muster {
namespace {

TEST(ReadQueues, AMalformedQueueKeepsTheSpecInItsStatus) {
  const Queue queue = ReadLenientlyAs<Queue>(
      Yaml("muster.dev/v1", "Queue", "spec: {limit: {cpu: x}}\nstatus: {inForce: {limit: {cpu: 2}}}"));
  EXPECT_FALSE(queue.problem.empty());
  ASSERT_TRUE(queue.in_force);
  EXPECT_EQ(queue.in_force->limit, (Resources{{kCpu, 2000}}));
}

TEST(ReadQueues, AReservationOfTooManyPodsIsItsOwnProblem) {
  const Reservation reservation = ReadLenientlyAs<Reservation>(
      Yaml("muster.dev/v1", "Reservation",
           "spec: {owners: {}, ttl: 1h, shapes: [{requests: {cpu: 1}}, {count: 2147483647, requests: {cpu: 2}}]}"));
  EXPECT_THAT(reservation.problem, testing::HasSubstr("at most 10000 pods"));
  EXPECT_TRUE(reservation.shapes.empty());
}

}  // namespace
}  // namespace muster
