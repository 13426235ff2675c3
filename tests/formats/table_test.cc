#include "formats/table.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

TEST(Table, AlignsCharactersAndSpellsOutControls) {
  Table table({"NAME", "NODE"});
  EXPECT_TRUE(table.empty());
  table.Add({"é", "a\nb"});
  table.Add({"\x1b[2J", "\u009b"});
  EXPECT_EQ(table.Text(), "NAME      NODE\né         a\\x0ab\n\\x1b[2J   \\x9b\n");
}

}  // namespace
}  // namespace muster
