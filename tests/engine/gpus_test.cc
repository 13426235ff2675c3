#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "engine/devices/link_choice.h"
#include "engine/engine.h"
#include "engine/nodes/gpu_offers.h"
#include "objects/gpus/vendors.h"
#include "tests/engine/builders.h"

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
    const Accelerators all;
    for (const GpuNode* known : {&inventory, static_cast<const GpuNode*>(nullptr)}) {
      const GpuOffer offer = DescribeOffer(node, known, {}, all, *all.Find(kGpu));
      EXPECT_EQ(offer.AllMatch({.models = {" a100 "}}), c.matches) << &c - cases;
    }
  }
}

// Small jobs go where they are not in the way of those that can run on one model only.
TEST(Accelerators, PackingSparesTheModelThatIsInDemand) {
  for (const bool scarce_first : {true, false}) {
    Engine engine({});
    for (int i = 0; i < 8; ++i) {
      Node node = GpuMachine("n" + std::to_string(i), 0);
      node.allocatable.Set("amd.com/gpu", 8);
      node.labels = {{"amd.com/gpu.product-name", (i < 4) == scarce_first ? "MI300X" : "MI250"}};
      engine.Set(std::move(node));
    }
    Demands any = *Asking(0);
    any.requests.Set("amd.com/gpu", 1);
    Demands choosy = any;
    choosy.gpu_selector.models = {" mi300x "};
    for (int i = 0; i < 56; ++i)
      engine.Set(WaitingPod(fmt::format("p{:02}", i), std::make_shared<const Demands>(i < 24 ? any : choosy)));
    int bound = 0;
    for (int second = 1; second < 10; ++second) {
      for (const Decision& decision : engine.Decide(Time{} + std::chrono::seconds(second)))
        bound += std::holds_alternative<Bind>(decision) ? 1 : 0;
    }
    EXPECT_EQ(bound, 56) << scarce_first;
  }
}

}  // namespace
}  // namespace muster
