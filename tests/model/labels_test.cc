#include "model/labels.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

TEST(Labels, AreEqualInAnyOrderAndTheLaterValueWins) {
  const Labels labels{{"b", "1"}, {"a", ""}, {"b", "2"}};
  EXPECT_EQ(labels, (Labels{{"a", ""}, {"b", "2"}}));
  EXPECT_EQ(labels.Find("a"), "");
  EXPECT_EQ(labels.Find("2"), std::nullopt);
}

TEST(Labels, RequirementsTreatAMissingLabelAsKubernetesDoes) {
  using Op = Requirement::Op;
  EXPECT_TRUE((Requirement{"k", Op::kNotIn, {"v"}}.Accepts(std::nullopt)));
  EXPECT_FALSE((Requirement{"k", Op::kLt, {"5"}}.Accepts(std::nullopt)));
  EXPECT_TRUE((Requirement{"k", Op::kGt, {"5"}}.Accepts("10")));
  EXPECT_FALSE((Requirement{"k", Op::kGt, {"5"}}.Accepts("10x")));
  EXPECT_TRUE(LabelSelector{}.Matches({}));
  EXPECT_FALSE(NodeSelectorTerm{}.Matches("n1", {}));
}

}  // namespace
}  // namespace muster
