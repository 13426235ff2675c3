#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "engine/devices/link_choice.h"
#include "engine/nodes/node_traits.h"
#include "objects/gpus/vendors.h"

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

GpuNode NodeWithNvlinks(int size, const std::vector<std::array<int, 3>>& links) {
  return LinkedNode(size, [&](int a, int b) {
    const auto link = std::ranges::find_if(links, [&](const auto& l) { return l[0] == a && l[1] == b; });
    return GpuLink{.nvlinks = link == links.end() ? 0 : (*link)[2]};
  });
}

TEST(LinkChoice, CountsDisjointConnectedSets) {
  const GpuNode mesh = LinkedNode(8, [](int a, int b) { return GpuLink{.nvlinks = kCubeMesh[a][b]}; });
  const GpuNode bridges = NodeWithNvlinks(4, {{0, 1, 4}, {2, 3, 4}});
  const GpuNode chain = NodeWithNvlinks(4, {{0, 1, 1}, {0, 2, 1}, {1, 3, 1}});
  const GpuNode star = NodeWithNvlinks(4, {{0, 1, 1}, {0, 2, 1}, {0, 3, 1}});
  const struct {
    const char* name;
    const GpuNode& node;
    std::vector<int> free;
    int count, sets;
  } cases[] = {
      {"whole mesh", mesh, {0, 1, 2, 3, 4, 5, 6, 7}, 4, 2},
      {"triples", mesh, {0, 1, 2, 3, 4, 5, 6, 7}, 3, 2},
      {"opposite corners", mesh, {0, 6}, 2, 0},
      {"two bridges", bridges, {0, 1, 2, 3}, 2, 2},
      {"no path between bridges", bridges, {0, 1, 2, 3}, 3, 0},
      {"both bridges broken", bridges, {1, 3}, 2, 0},
      {"one GPU needs no link", bridges, {1, 3}, 1, 2},
      {"too few", bridges, {}, 2, 0},
      {"the first pair would split a chain", chain, {0, 1, 2, 3}, 2, 2},
      {"a hub serves once", star, {1, 2, 3, 0}, 2, 1},
  };
  for (const auto& c : cases) EXPECT_EQ(CountNvlinkedSets(c.node, c.free, c.count), c.sets) << c.name;
}

TEST(LinkChoice, AConnectedSetBeatsStrongerIslands) {
  const GpuNode node = NodeWithNvlinks(6, {{0, 1, 4}, {2, 3, 4}, {3, 4, 1}, {4, 5, 1}});
  EXPECT_THAT(BestLinkedGpus(node, std::vector{0, 1, 2, 3, 4, 5}, 4), testing::ElementsAre(2, 3, 4, 5));
}

TEST(LinkChoice, SingleGpusFillOneBridgeBeforeBreakingAnother) {
  for (const int size : {4, 16}) {
    const GpuNode node = LinkedNode(size, [&](int a, int b) { return GpuLink{.nvlinks = a + b == size - 1 ? 4 : 0}; });
    std::vector<int> free(size - 1);
    std::iota(free.begin(), free.end(), 1);
    EXPECT_THAT(BestLinkedGpus(node, free, 1), testing::ElementsAre(size - 1));
  }
}

TEST(GpuKinds, PartsOfGpusMatchNoClass) {
  const GpuNode inventory{.gpus = {{.model = "A100"}, {.model = "A100"}}};
  const struct {
    const char *product, *replicas;
    int advertised;
    bool matches;
  } cases[] = {{"A100", "1", 2, true},
               {"A100-MIG-7g.80gb", "1", 2, false},
               {"A100-SHARED", "1", 2, false},
               {"A100", "4", 2, false},
               {"A100", "1", 8, false}};
  for (const auto& c : cases) {
    Node node{.labels = {{"nvidia.com/gpu.product", c.product},
                         {"nvidia.com/gpu.count", "2"},
                         {"nvidia.com/gpu.replicas", c.replicas}},
              .allocatable = {{kGpu, c.advertised}}};
    node.gpus = AdvertisedGpusOf(node);
    for (const GpuNode* known : {&inventory, static_cast<const GpuNode*>(nullptr)})
      EXPECT_EQ(AllGpusMatch(node, known, {.models = {" a100 "}}), c.matches) << &c - cases;
  }
}

}  // namespace
}  // namespace muster
