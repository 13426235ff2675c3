#include "formats/csv.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include "formats/document.h"

namespace muster {
namespace {

constexpr size_t kLinesSearchedForHeader = 100;
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

std::string_view TrimCell(std::string_view cell) {
  for (size_t size = 0; size != cell.size();) {
    size = cell.size();
    for (std::string_view space : {std::string_view(" "), std::string_view("\t"), kNoBreakSpace}) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

// Removes the first line from `text` and returns it, with its ending.
std::string_view TakeCsvLine(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  size_t size = end - text.begin();
  size = std::min(size + (text.substr(size, 2) == "\r\n" ? 2 : 1), text.size());
  const std::string_view line = text.substr(0, size);
  text.remove_prefix(size);
  return line;
}

// Feeds libcsv a line at a time, since it does not count them.
class RowSplitter {
 public:
  RowSplitter(char delimiter, size_t first_line) : line_(first_line) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, delimiter);
    csv_set_space_func(&parser_, [](unsigned char c) { return c == ' ' ? 1 : 0; });
  }
  RowSplitter(const RowSplitter&) = delete;
  RowSplitter& operator=(const RowSplitter&) = delete;
  ~RowSplitter() { csv_free(&parser_); }

  // The rows that are not blank. Stops at the first problem.
  std::vector<Csv::Row> Split(std::string_view text) {
    // Slurm's `sacct -P` quotes nothing, so a quote there is a part of a name.
    const std::string_view header = text.substr(0, text.find('\n'));
    if (csv_get_delim(&parser_) == '|' && header.find("JobID") != std::string_view::npos &&
        header.find('"') == std::string_view::npos)
      csv_set_quote(&parser_, 0);
    for (; !text.empty() && problem_.empty(); ++line_) {
      if (!in_row_) row_.line = line_;
      const std::string_view line = TakeCsvLine(text);
      Feed(line);
      if (!line.ends_with('\n') && !line.ends_with('\r')) Feed("\n");
      if (line.find_first_not_of(" \r\n") != std::string_view::npos) in_row_ = !std::exchange(row_ended_, false);
    }
    if (in_row_ && problem_.empty()) problem_ = "a quote is never closed";
    return std::move(rows_);
  }

  const std::string& problem() const { return problem_; }
  const Csv::Row& last_row() const { return row_; }

 private:
  void Feed(std::string_view bytes) {
    if (csv_parse(&parser_, bytes.data(), bytes.size(), OnCell, OnRow, this) != bytes.size()) {
      problem_ = csv_strerror(csv_error(&parser_));
    }
  }

  static void OnCell(void* bytes, size_t size, void* context) {
    auto& self = *static_cast<RowSplitter*>(context);
    if (size > kMaxCsvCellBytes) {
      self.problem_ = fmt::format("a cell is over the limit of {} bytes; is a quote left open?", kMaxCsvCellBytes);
    } else if (self.row_.cells.size() == kMaxCsvColumns) {
      self.problem_ = fmt::format("more than the limit of {} columns", kMaxCsvColumns);
    } else {
      self.row_.cells.emplace_back(TrimCell({static_cast<const char*>(bytes), size}));
    }
  }

  static void OnRow(int /*terminator*/, void* context) {
    auto& self = *static_cast<RowSplitter*>(context);
    self.row_ended_ = true;
    std::vector<std::string> cells = std::exchange(self.row_.cells, {});
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    cells.shrink_to_fit();
    self.cells_ += cells.size();
    if (self.cells_ > kMaxCsvCells) self.problem_ = fmt::format("more than the limit of {} cells", kMaxCsvCells);
    if (!cells.empty()) self.rows_.push_back({self.row_.line, std::move(cells)});
    if (self.rows_.size() > kMaxCsvRows) self.problem_ = fmt::format("more than the limit of {} rows", kMaxCsvRows);
  }

  csv_parser parser_{};
  size_t line_;
  size_t cells_ = 0;
  Csv::Row row_;
  bool in_row_ = false;
  bool row_ended_ = false;
  std::vector<Csv::Row> rows_;
  std::string problem_;
};

struct CsvStart {
  std::string_view text;  // From the header on.
  size_t line = 1;
  char delimiter = ',';
};

CsvStart FindCsvHeader(std::string_view text, const std::function<bool(const std::string&)>& is_known) {
  CsvStart best{text};
  ptrdiff_t most_known = 0;
  for (size_t number = 1; number <= kLinesSearchedForHeader && !text.empty(); ++number) {
    const std::string_view rest = text;
    const std::string_view line = TakeCsvLine(text).substr(0, kMaxCsvCellBytes);
    for (char delimiter : {',', ';', '\t', '|'}) {
      const std::vector<Csv::Row> rows = RowSplitter(delimiter, number).Split(line);
      if (rows.empty()) continue;
      const auto known = std::ranges::count_if(rows[0].cells, is_known, ColumnKey);
      if (known <= most_known) continue;
      most_known = known;
      best = {rest, number, delimiter};
    }
  }
  return best;
}

// The mark that a number itself shows to be its decimal one: 0 for `12` and `1,234`.
char DecimalMarkShown(std::string_view number) {
  const size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  const size_t first = number.find_first_of(".,");
  if (first != last && number[first] == number[last]) return number[last] == '.' ? ',' : '.';
  const bool could_group = first == last && number.size() - last == 4 && last >= 1 && last <= 3 && number[0] != '0';
  return could_group ? '\0' : number[last];
}

std::optional<double> ParseMarkedNumber(std::string_view text, char decimal_mark) {
  if (text.starts_with('+') || text.starts_with('\'')) text.remove_prefix(1);
  const std::string_view other_mark = decimal_mark == ',' ? "." : ",";
  const std::string_view separators[] = {other_mark, " ", "'", kNoBreakSpace, "\xE2\x80\xAF", "\xE2\x80\x99"};
  std::string plain;
  while (!text.empty()) {
    const auto* separator = std::ranges::find_if(separators, [&](std::string_view s) { return text.starts_with(s); });
    if (separator == std::end(separators)) {
      plain += text[0] == decimal_mark ? '.' : text[0];
      text.remove_prefix(1);
      continue;
    }
    text.remove_prefix(separator->size());
    if (plain.empty() || std::min(text.find_first_not_of("0123456789"), text.size()) != 3) return std::nullopt;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error != std::errc() || end != plain.data() + plain.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

// `#12` with further cells is a name.
bool IsCsvComment(const Csv::Row& row, const Csv::Row& header) {
  const bool alone = row.cells.size() == 1 && header.cells.size() > 1;
  return row.cells[0].starts_with(alone ? "#" : "# ");
}

}  // namespace

std::string ColumnKey(std::string_view heading) {
  std::string key;
  for (const unsigned char c : heading) {
    if (c >= 0x80 || std::isalnum(c) != 0) key += static_cast<char>(std::tolower(c));
  }
  return key;
}

Csv::Csv(std::string_view text, std::string file_name, const std::function<bool(const std::string&)>& is_known)
    : file_name_(std::move(file_name)) {
  const CsvStart start = FindCsvHeader(text, is_known);
  RowSplitter splitter(start.delimiter, start.line);
  rows_ = splitter.Split(start.text);
  if (!splitter.problem().empty()) Fail(splitter.last_row(), splitter.problem());
  if (rows_.empty()) Fail({.line = 1}, "the file is empty");
  header_ = rows_.front();
  EraseRows([&](const Row& row) { return row.cells == header_.cells || IsCsvComment(row, header_); });
  for (const Row& row : rows_) {
    if (row.cells.size() > header_.cells.size()) {
      Fail(row, fmt::format("{} cells, but the header on line {} has {}; quote any cell that holds a '{}'",
                            row.cells.size(), header_.line, header_.cells.size(), start.delimiter));
    }
  }
  decimal_marks_.assign(header_.cells.size(), start.delimiter == ',' ? '.' : '\0');
}

void Csv::FindDecimalMarks(const std::vector<size_t>& columns) {
  std::vector<std::set<char>> in_column(header_.cells.size());
  std::set<char> in_any;
  for (const Row& row : rows_) {
    for (size_t column : columns) {
      const char mark = DecimalMarkShown(row.Cell(column));
      if (mark == 0 || in_column[column].contains(mark) || !ParseMarkedNumber(row.Cell(column), mark)) continue;
      in_column[column].insert(mark);
      in_any.insert(mark);
    }
  }
  for (size_t column : columns) {
    const std::set<char>& marks = in_column[column].empty() ? in_any : in_column[column];
    if (!marks.empty()) decimal_marks_[column] = marks.size() == 1 ? *marks.begin() : '\0';
  }
}

std::optional<size_t> Csv::FindColumn(std::string_view heading) const {
  const std::string key = ColumnKey(heading);
  const auto found = std::ranges::find(header_.cells, key, ColumnKey);
  if (found == header_.cells.end()) return std::nullopt;
  if (std::ranges::count(header_.cells, key, ColumnKey) > 1) {
    Fail(header_, fmt::format("two columns are called \"{}\"", *found));
  }
  return found - header_.cells.begin();
}

std::optional<double> Csv::Number(const Row& row, size_t column) const {
  const std::string_view cell = row.Cell(column);
  const char shown = DecimalMarkShown(cell);
  if (const char mark = shown != 0 ? shown : decimal_marks_[column]; mark != 0) return ParseMarkedNumber(cell, mark);
  const std::optional<double> number = ParseMarkedNumber(cell, '.');
  if (number != ParseMarkedNumber(cell, ',')) {
    Fail(row, column, "a number that reads one way only (save it without separators of thousands)");
  }
  return number;
}

std::string Csv::Where(const Row& row) const { return fmt::format("{}:{}", file_name_, row.line); }

void Csv::Fail(const Row& row, std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", Where(row), cause));
}

void Csv::Fail(const Row& row, size_t column, std::string_view expected) const {
  Fail(row, fmt::format("{}: expected {}, found \"{:.80}\"", header_.cells[column], expected, row.Cell(column)));
}

}  // namespace muster
