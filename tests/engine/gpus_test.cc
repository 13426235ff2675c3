#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "engine/gpus/link_choice.h"

namespace muster {
namespace {

template <typename LinkBetween>
GpuNode LinkedNode(int size, LinkBetween link_between) {
  GpuNode node;
  for (int a = 0; a < size; ++a) {
    Gpu& gpu = node.gpus.emplace_back(Gpu{.uuid = std::to_string(a)});
    for (int b = 0; b < size; ++b) {
      if (b != a) gpu.links.emplace_back(link_between(a, b)).peer = std::to_string(b);
    }
  }
  return node;
}

constexpr std::array<std::array<int, 8>, 8> kCubeMesh = {{{0, 1, 1, 2, 2, 0, 0, 0},
                                                          {1, 0, 2, 1, 0, 2, 0, 0},
                                                          {1, 2, 0, 2, 0, 0, 1, 0},
                                                          {2, 1, 2, 0, 0, 0, 0, 1},
                                                          {2, 0, 0, 0, 0, 1, 1, 2},
                                                          {0, 2, 0, 0, 1, 0, 2, 1},
                                                          {0, 0, 1, 0, 1, 2, 0, 2},
                                                          {0, 0, 0, 1, 2, 1, 2, 0}}};

TEST(LinkChoice, FourPodsOnTheCubeMeshAllGetDoubleLinks) {
  const GpuNode node = LinkedNode(8, [](int a, int b) { return GpuLink{.nvlinks = kCubeMesh[a][b]}; });
  std::vector<int> order = {0, 1, 2, 3, 4, 5, 6, 7};
  for (int permutation = 0; std::ranges::next_permutation(order).found; ++permutation) {
    if (permutation % 101 != 0) continue;
    for (std::vector<int> free = order; !free.empty();) {
      const std::vector<int> pair = BestLinkedGpus(node, free, 2);
      ASSERT_EQ(kCubeMesh[pair.at(0)][pair.at(1)], 2) << testing::PrintToString(order);
      for (const int taken : pair) std::erase(free, taken);
    }
  }
}

TEST(LinkChoice, NvlinkOutranksPcieWhichDecidesTheRest) {
  const GpuNode node = LinkedNode(20, [](int a, int b) {
    using enum GpuLink::Pcie;
    return GpuLink{.nvlinks = a + b == 9 && a * b == 0 ? 1 : 0,
                   .pcie = a / 2 == b / 2   ? kPix
                           : a / 8 == b / 8 ? kNode
                                            : kSys};
  });
  EXPECT_THAT(BestLinkedGpus(node, std::vector{0, 1, 2, 9}, 2), testing::ElementsAre(0, 9));
  EXPECT_THAT(BestLinkedGpus(node, std::vector{1, 8, 2, 3}, 2), testing::ElementsAre(2, 3));
  EXPECT_THAT(BestLinkedGpus(node, std::vector{2, 3, 4}, 1), testing::ElementsAre(4));
  std::vector<int> all(19);
  std::iota(all.begin(), all.end(), 1);
  EXPECT_THAT(BestLinkedGpus(node, all, 8), testing::ElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
  EXPECT_THAT(BestLinkedGpus(node, all, 18), testing::SizeIs(18));
}

}  // namespace
}  // namespace muster
