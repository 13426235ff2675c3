#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Files beyond these limits are refused.
inline constexpr size_t kMaxCsvRows = 2'000'000;
inline constexpr size_t kMaxCsvColumns = 1024;
inline constexpr size_t kMaxCsvCells = 32'000'000;
inline constexpr size_t kMaxCsvCellBytes = 65'536;

// Lower-case letters and digits only, so that `Num GPU` and `num_gpu` are one column.
std::string ColumnKey(std::string_view heading);

// A table as people and spreadsheets save it: with commas, semicolons, tabs or bars, any line ending, titles above the
// header, blank rows, repeated headers, `#` comments and padded cells. Errors are InputErrors with file and line.
class Csv {
 public:
  struct Row {
    size_t line = 0;
    std::vector<std::string> cells;  // Trimmed, and without the empty ones at the end.

    std::string_view Cell(size_t column) const { return column < cells.size() ? cells[column] : std::string_view(); }
  };

  // The header is the early row in which `is_known` accepts the most ColumnKeys.
  Csv(std::string_view text, std::string file_name, const std::function<bool(const std::string&)>& is_known);

  const Row& header() const { return header_; }
  const std::vector<Row>& rows() const { return rows_; }
  std::optional<size_t> FindColumn(std::string_view heading) const;

  void EraseRows(const std::function<bool(const Row&)>& unwanted) { std::erase_if(rows_, unwanted); }

  // Names the columns that hold numbers. Only they are evidence of the decimal mark: a version or a name is not.
  void FindDecimalMarks(const std::vector<size_t>& columns);
  // With a decimal point or comma, and digits grouped or not; nothing for other text. Throws for a number such as
  // `1,234` unless its column, or else the other columns of numbers, or else a comma as delimiter, shows which it is.
  std::optional<double> Number(const Row& row, size_t column) const;

  // `file:line`.
  std::string Where(const Row& row) const;
  [[noreturn]] void Fail(const Row& row, std::string_view cause) const;
  [[noreturn]] void Fail(const Row& row, size_t column, std::string_view expected) const;

 private:
  std::string file_name_;
  Row header_;
  std::vector<Row> rows_;
  std::vector<char> decimal_marks_;  // By column; 0 if unknown.
};

}  // namespace muster
