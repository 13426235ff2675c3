#include "simulator/traces/columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "formats/document.h"
#include "model/resources.h"

namespace muster {
namespace {

constexpr double kMostTraceSeconds = 1e11;

std::vector<std::string_view> FieldNamesOf(const Columns::Layout& layout) {
  std::vector<std::string_view> names;
  names.reserve(layout.fields.size());
  for (const Field& field : layout.fields) names.push_back(field.headings.front());
  return names;
}

std::map<std::string_view, std::string> MappedHeadings(const Columns::Layout& layout) {
  const std::vector<std::string_view> names = FieldNamesOf(layout);
  std::map<std::string_view, std::string> headings;
  for (const std::string& mapping : layout.mappings) {
    const size_t equals = mapping.find('=');
    const auto name = std::ranges::find(names, ColumnKey(mapping.substr(0, equals)), ColumnKey);
    if (equals == std::string::npos || name == names.end()) {
      throw InputError(fmt::format("{}: expected FIELD=HEADING, found \"{}\"; the fields are {}", layout.flag, mapping,
                                   fmt::join(names, ", ")));
    }
    headings[*name] = mapping.substr(equals + 1);
  }
  return headings;
}

Duration FromSeconds(double seconds) { return Duration(std::llround(seconds * 1000)); }

// Year first, or day first with dots. A time with no zone is UTC.
std::optional<Time> ParseLooseDate(const std::string& text) {
  static const RE2 kDate(R"((\d{1,4})([-/.])(\d\d?)[-/.](\d{1,4}))"
                         R"((?:[T ]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)? ?(?:Z|UTC|GMT|([-+]\d\d):?(\d\d)?)?)");
  std::string year, mark, month, day, hour, minute, second, fraction, zone_hours, zone_minutes;  // NOLINT
  if (!RE2::FullMatch(text, kDate, &year, &mark, &month, &day, &hour, &minute, &second, &fraction, &zone_hours,
                      &zone_minutes)) {
    return std::nullopt;
  }
  if (mark == "." && day.size() == 4) std::swap(year, day);
  if (year.size() != 4) return std::nullopt;
  return ParseTime(fmt::format("{}-{:0>2}-{:0>2}T{:0>2}:{:0>2}:{:0>2}.{:0<3}{}:{:0>2}", year, month, day, hour, minute,
                               second, fraction, zone_hours.empty() ? "+00" : zone_hours, zone_minutes));
}

// A job may well be called `sum`, so such words count only in the last row.
bool LabelsTotals(std::string_view label, bool in_last_row) {
  static const RE2 kAnywhere("(grand|sub)?totals?");
  static const RE2 kAtEnd("sum|summe|gesamt(summe|ergebnis)?");
  const std::string key = ColumnKey(label);
  return RE2::FullMatch(key, kAnywhere) || (in_last_row && RE2::FullMatch(key, kAtEnd));
}

}  // namespace

Columns::Columns(const std::string& path, const Layout& layout, const TraceNotes& note)
    : Columns(path, layout, MappedHeadings(layout)) {
  NoteIgnoredColumns(layout, note);
  DropTotals(note);
  std::vector<size_t> numeric;
  for (const Field& field : layout.fields) {
    if (field.numeric && Has(field.headings.front())) numeric.push_back(columns_.at(field.headings.front()));
  }
  csv_.FindDecimalMarks(numeric);
}

Columns::Columns(const std::string& path, const Layout& layout, const Headings& mapped)
    : csv_(ReadTextFile(path), path,
           [&](const std::string& key) {
             const auto has_key = [&](const Field& field) {
               return std::ranges::count(field.headings, key, ColumnKey) > 0;
             };
             const auto is_mapped = [&](const auto& item) { return !key.empty() && ColumnKey(item.second) == key; };
             return std::ranges::any_of(layout.fields, has_key) || std::ranges::any_of(mapped, is_mapped);
           }),
      flag_(layout.flag) {
  for (const auto& [field, heading] : mapped) {
    if (heading.empty()) continue;
    const std::optional<size_t> column = csv_.FindColumn(heading);
    if (!column) csv_.Fail(csv_.header(), fmt::format("there is no column \"{}\", which {} names", heading, flag_));
    columns_[field] = *column;
  }
  for (const Field& field : layout.fields) {
    const std::string_view name = field.headings.front();
    if (mapped.contains(name)) continue;
    for (std::string_view heading : field.headings) {
      const std::optional<size_t> column = Has(name) ? std::nullopt : csv_.FindColumn(heading);
      const auto same = [&](const auto& item) { return item.second == column; };
      if (column && std::ranges::none_of(columns_, same)) columns_[name] = *column;
    }
  }
}

void Columns::NoteIgnoredColumns(const Layout& layout, const TraceNotes& note) const {
  std::vector<std::string> ignored = csv_.header().cells;
  for (const auto& [field, column] : columns_) ignored[column].clear();
  std::erase_if(ignored, [&](const std::string& heading) {
    return heading.empty() || std::ranges::count(layout.unneeded, ColumnKey(heading), ColumnKey) > 0;
  });
  if (ignored.empty()) return;
  note(fmt::format("{}: ignored {}: {}. To use one, {}; the fields are {}", csv_.Where(csv_.header()),
                   CountOf(ignored.size(), "column"), QuotedNames(ignored),
                   flag_.empty() ? "rename it" : fmt::format("give {} FIELD=HEADING", flag_),
                   fmt::join(FieldNamesOf(layout), ", ")));
}

void Columns::DropTotals(const TraceNotes& note) {
  if (csv_.rows().empty()) return;
  const size_t last_line = csv_.rows().back().line;
  const auto holds_totals = [&](const Row& row) {
    std::string_view label = Text(row, "name");
    if (label.empty()) label = *std::ranges::find_if(row.cells, [](const auto& cell) { return !cell.empty(); });
    return LabelsTotals(label, row.line == last_line);
  };
  const auto first = std::ranges::find_if(csv_.rows(), holds_totals);
  if (first == csv_.rows().end()) return;
  note(fmt::format("{}: skipped {} of totals", csv_.Where(*first),
                   CountOf(std::count_if(first, csv_.rows().end(), holds_totals), "row")));
  csv_.EraseRows(holds_totals);
}

bool Columns::HasValues(std::string_view field) const {
  return Has(field) && std::ranges::any_of(csv_.rows(), [&](const Row& row) { return !Text(row, field).empty(); });
}

void Columns::Require(const std::vector<std::string_view>& any_of, std::string_view purpose) const {
  if (std::ranges::any_of(any_of, [this](std::string_view field) { return Has(field); })) return;
  const std::string advice = flag_.empty() ? "" : fmt::format("; name it with {} {}=HEADING", flag_, any_of.front());
  csv_.Fail(csv_.header(), fmt::format("no column gives {} ({}){}", purpose, fmt::join(any_of, " or "), advice));
}

std::string_view Columns::Text(const Row& row, std::string_view field) const {
  const auto column = columns_.find(field);
  if (column == columns_.end()) return {};
  const std::string_view cell = row.Cell(column->second);
  for (std::string_view missing : {"-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "\\N"}) {
    if (cell == missing) return {};
  }
  return cell;
}

double Columns::Number(const Row& row, std::string_view field, double least, double most) const {
  const std::optional<double> number = csv_.Number(row, columns_.at(field));
  if (!number || *number < least || *number > most)
    Fail(row, field, fmt::format("a number from {} to {}", least, most));
  return *number;
}

int Columns::Integer(const Row& row, std::string_view field, int least, int most) const {
  const double number = Number(row, field, least, most);
  if (number != std::floor(number)) Fail(row, field, "a whole number");
  return static_cast<int>(number);
}

int64_t Columns::Amount(const Row& row, std::string_view field, std::string_view resource) const {
  const std::optional<double> number = csv_.Number(row, columns_.at(field));
  // Nobody means a few bytes, or thousandths of one.
  if (resource == kMemory && (number ? *number > 0 && *number < 1e6 : Text(row, field).ends_with('m'))) {
    Fail(row, field, "a unit, as in 16Gi, or a column called memory_mib or memory_gib");
  }
  const auto amount = ParseAmount(resource, number ? fmt::format("{:.3f}", *number) : std::string(Text(row, field)));
  if (!amount || *amount < 0) Fail(row, field, "a quantity such as 4, 500m or 16Gi");
  return *amount;
}

Duration Columns::Span(const Row& row, std::string_view field) const {
  if (csv_.Number(row, columns_.at(field))) return FromSeconds(Number(row, field, 0, kMostTraceSeconds));
  static const RE2 kClock(R"((?:(\d+)(?:-| days?,? ))?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?))");
  std::string text(Text(row, field));
  RE2::Replace(&text, kClock, R"(0\1d\2h\3m\4s)");
  const std::optional<Duration> span = ParseDuration(text);
  if (!span || *span > FromSeconds(kMostTraceSeconds))
    Fail(row, field, "seconds, or a duration such as 90m or 1:30:00");
  return *span;
}

Duration Columns::Moment(const Row& row, std::string_view field) const {
  const std::optional<Time> date = ParseLooseDate(std::string(Text(row, field)));
  if (!date && !csv_.Number(row, columns_.at(field))) {
    Fail(row, field, "seconds, or a date with the year first such as 2025-01-31 09:00:00");
  }
  if (!has_dates_) has_dates_ = date.has_value();
  if (*has_dates_ != date.has_value()) Fail(row, field, *has_dates_ ? "a date, as above" : "seconds, as above");
  return date ? date->time_since_epoch() : FromSeconds(Number(row, field, 0, kMostTraceSeconds));
}

void Columns::NoteSerialDates(std::string_view field, const TraceNotes& note) const {
  // The years 2000 to 2099. As seconds they are rare, but possible, so this is no error.
  constexpr double kFirstDay = 36'526;
  constexpr double kLastDay = 73'051;
  const auto is_serial = [&](const Row& row) {
    const double day = csv_.Number(row, columns_.at(field)).value_or(0);
    return day >= kFirstDay && day < kLastDay;
  };
  if (!std::ranges::all_of(csv_.rows(), is_serial)) return;
  const Row& first = csv_.rows().front();
  note(
      fmt::format("{}: {}: {} and the rest are read as seconds, but look like a spreadsheet's serial dates, which are "
                  "days. If they are, format the column as 2025-01-31 09:00:00 and save it again",
                  csv_.Where(first), csv_.header().cells[columns_.at(field)], Text(first, field)));
}

void Columns::Fail(const Row& row, std::string_view field, std::string_view expected) const {
  csv_.Fail(row, columns_.at(field), expected);
}

}  // namespace muster
