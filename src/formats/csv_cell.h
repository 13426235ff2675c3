#pragma once

#include <string>
#include <string_view>

namespace muster {

// A cell that a spreadsheet keeps as text. A name that it could take for a formula, a number, a date or a truth value
// gets an apostrophe before it. So does one that starts with an apostrophe, so a program can always drop the first.
std::string CsvCellOfName(std::string_view name);

}  // namespace muster
