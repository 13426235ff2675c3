#include "cli/live/selector_text.h"

#include <gtest/gtest.h>

#include "formats/document.h"

namespace muster {
namespace {

TEST(SelectorFlag, SelectsAsKubectlDoes) {
  const Labels labels{{"a", "b"}, {"example.com/index", "7"}, {"empty", ""}};
  for (const char* text : {"", "a", "!c", "a=b", "a==b", "c!=d", "empty=", "a in (x, b), example.com/index notin (8)"})
    EXPECT_TRUE(ParseSelectorFlag(text).Matches(labels)) << text;
  for (const char* text : {"c", "!a", "a=c", "a!=b", "a=b,c=d", "a notin (b)", "c in (d)"})
    EXPECT_FALSE(ParseSelectorFlag(text).Matches(labels)) << text;
  for (const char* text : {",", "a,", "=b", "a b", "a in b", "a in (b", "a=b c", "!a=b", "a>1"})
    EXPECT_THROW(ParseSelectorFlag(text), InputError) << text;
}

}  // namespace
}  // namespace muster
