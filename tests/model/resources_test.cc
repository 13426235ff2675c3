#include "model/resources.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

TEST(Quantity, ReadsEverySpelling) {
  const struct {
    const char* text;
    int64_t milli;
  } cases[] = {
      {"1", 1000},        {"+2", 2000},
      {"250m", 250},      {"0.1", 100},
      {".5", 500},        {"5.", 5000},
      {"1n", 1},          {"1500u", 2},
      {"1k", 1'000'000},  {"1.5Ki", 1'536'000},
      {"1e3", 1'000'000}, {"12E-1", 1200},
      {"1e+2", 100'000},  {"0", 0},
      {"-3", -3000},      {"8Ei", kMaxAmount},
      {"1E", kMaxAmount}, {"1e999999", kMaxAmount},
      {"1e-999", 1},      {"1.0000000000000000000001", 1001},
  };
  for (const auto& c : cases) EXPECT_EQ(ParseMilliQuantity(c.text), c.milli) << c.text;
}

TEST(Quantity, RefusesOtherText) {
  for (const char* text : {"", "Gi", "1GB", "1 Gi", "1K", "1ki", "1..2", "1e", "1e1.5", "0x10", "1 ", "-"}) {
    EXPECT_EQ(ParseQuantity(text), std::nullopt) << text;
  }
}

TEST(Quantity, OnlyCpuIsCountedInThousandths) {
  EXPECT_EQ(ParseAmount(kCpu, "1.5"), 1500);
  EXPECT_EQ(ParseAmount(kMemory, "100m"), 1);
  EXPECT_EQ(FormatAmount(kCpu, 1500), "1500m");
  EXPECT_EQ(FormatAmount(kMemory, int64_t{16} << 30), "16Gi");
  EXPECT_EQ(FormatAmount(kMemory, 2'000'000'000), "2G");
  EXPECT_EQ(FormatAmount(kGpu, 1024), "1024");
}

TEST(Resources, SumsStopAtTheLargestAmount) {
  Resources sum{{kMemory, kMaxAmount}};
  sum.Add({{kMemory, kMaxAmount}, {kCpu, 2}}, 1'000'000);
  EXPECT_EQ(sum, (Resources{{kCpu, 2'000'000}, {kMemory, kMaxAmount}}));
}

TEST(Resources, StayInOrderHoweverNamesArrive) {
  Resources resources(std::vector<Resources::Item>{{"d", 1}, {"b", 2}, {"d", 3}});
  resources.Add({{"a", 4}, {"b", 1}, {"c", 5}});
  resources.Raise({{"a", 1}, {"bb", 6}, {"d", 7}});
  resources.Add(resources);
  EXPECT_EQ(std::vector(resources.begin(), resources.end()),
            (std::vector<Resources::Item>{{"a", 8}, {"b", 6}, {"bb", 12}, {"c", 10}, {"d", 14}}));
  EXPECT_EQ(resources.Find("bb"), 12);
  EXPECT_EQ(resources.Find("ba"), std::nullopt);
}

}  // namespace
}  // namespace muster
