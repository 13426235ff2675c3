#include "model/time.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(Time, ReadsDurations) {
  EXPECT_EQ(ParseDuration("1h30m"), 90min);
  EXPECT_EQ(ParseDuration("1.5s"), 1500ms);
  EXPECT_EQ(ParseDuration("2d"), 48h);
  EXPECT_EQ(ParseDuration("0"), 0s);
  for (const char* text : {"", "10", "-1s", "1 h", "h", "infs", "99999999999d"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
  EXPECT_EQ(FormatDuration(3723s), "1h2m3s");
}

TEST(Time, ReadsRfc3339WithOffsetsAndFractions) {
  EXPECT_EQ(ParseTime("1970-01-01T01:00:01.25+01:00"), Time(1250ms));
  EXPECT_EQ(FormatTime(*ParseTime("2024-02-29T23:30:00-01:00")), "2024-03-01T00:30:00Z");
  for (const char* text : {"", "2023-02-29T00:00:00Z", "2024-01-01", "2024-01-01T00:00:00", "2024-01-01T25:00:00Z"}) {
    EXPECT_EQ(ParseTime(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace muster
