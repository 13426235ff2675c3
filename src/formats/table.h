#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

// `text` with control characters spelled out, so that a name from a file or a cluster cannot steer the terminal.
std::string Printable(std::string_view text);

// Aligned columns for a terminal, as kubectl prints them. Cells are made Printable.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) { Add(std::move(headings)); }

  void Add(std::vector<std::string> row);
  bool empty() const { return rows_.size() == 1; }
  std::string Text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace muster
