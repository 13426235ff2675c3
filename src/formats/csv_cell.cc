#include "formats/csv_cell.h"

#include <algorithm>
#include <array>

#include "formats/table.h"

namespace muster {
namespace {

bool IsAsciiLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// `mar-1`, `SEPT2`, `true`.
bool StartsAsDateOrTruth(std::string_view name) {
  constexpr std::array<std::string_view, 12> kMonths = {"january",   "february", "march",    "april",
                                                        "may",       "june",     "july",     "august",
                                                        "september", "october",  "november", "december"};
  std::string word(name.begin(), std::ranges::find_if_not(name, IsAsciiLetter));
  for (char& c : word) c |= 'a' - 'A';
  if (name.find_first_of("0123456789") == std::string_view::npos) return word == "true" || word == "false";
  return word.size() >= 3 &&
         std::ranges::any_of(kMonths, [&](std::string_view month) { return month.starts_with(word); });
}

}  // namespace

std::string CsvCellOfName(std::string_view name) {
  std::string text = Printable(name);
  if (!text.empty() && (!IsAsciiLetter(text[0]) || StartsAsDateOrTruth(text))) text.insert(0, "'");
  // Where the decimal mark is a comma, a spreadsheet splits cells at semicolons, and heeds no quote in mid-cell.
  for (size_t at = text.find(';'); at != std::string::npos; at = text.find(';', at + 1)) {
    if (at + 1 < text.size() && !IsAsciiLetter(text[at + 1])) text.insert(at + 1, "'");
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace muster
