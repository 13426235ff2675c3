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
    const std::string heading = mapping.substr(equals + 1);
    if (const std::string& first = headings.try_emplace(*name, heading).first->second; first != heading) {
      throw InputError(
          fmt::format(R"({}: {} is given twice, as "{}" and as "{}")", layout.flag, *name, first, heading));
    }
  }
  return headings;
}

Duration FromSeconds(double seconds) { return Duration(std::llround(seconds * 1000)); }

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
  DropTotals(layout, note);
  std::vector<size_t> numeric;
  for (const Field& field : layout.fields) {
    if (field.numeric && Has(field.headings.front())) numeric.push_back(columns_.at(field.headings.front()));
  }
  csv_.FindDecimalMarks(numeric);
}

Columns::Columns(const std::string& path, const Layout& layout, const Headings& mapped)
    : csv_(layout.text != nullptr ? *layout.text : ReadTextFile(path), path,
           [&](const std::string& key) {
             const auto has_key = [&](const Field& field) {
               return std::ranges::count(field.headings, key, ColumnKey) > 0;
             };
             const auto is_mapped = [&](const auto& item) { return !key.empty() && ColumnKey(item.second) == key; };
             return std::ranges::any_of(layout.fields, has_key) || std::ranges::any_of(mapped, is_mapped);
           }),
      flag_(layout.flag) {
  for (const auto& [field, heading] : mapped) {
    mapped_.insert(field);
    if (heading.empty()) continue;
    const std::optional<size_t> column = csv_.FindColumn(heading);
    if (!column) csv_.Fail(csv_.header(), fmt::format("there is no column \"{}\", which {} names", heading, flag_));
    columns_[field] = *column;
  }
  for (const Field& field : layout.fields) {
    const std::string_view name = field.headings.front();
    if (mapped.contains(name) || (field.applies != nullptr && !field.applies(csv_.header()))) continue;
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

void Columns::DropTotals(const Layout& layout, const TraceNotes& note) {
  if (csv_.rows().empty()) return;
  const size_t last_line = csv_.rows().back().line;
  const auto holds_totals = [&](const Row& row) {
    std::string_view label = Text(row, "name");
    if (label.empty()) label = *std::ranges::find_if(row.cells, [](const auto& cell) { return !cell.empty(); });
    return LabelsTotals(label, row.line == last_line) &&
           (layout.is_no_total == nullptr || !layout.is_no_total(*this, row));
  };
  const RowTally totals = EraseRows(holds_totals);
  if (totals.count > 0) note(fmt::format("{}: skipped {} of totals", totals.first, CountOf(totals.count, "row")));
}

RowTally Columns::EraseRows(const std::function<bool(const Row&)>& unwanted) {
  RowTally erased;
  csv_.EraseRows([&](const Row& row) {
    if (!unwanted(row)) return false;
    erased.Add(csv_, row);
    return true;
  });
  return erased;
}

void Columns::SettleDateOrder(const std::vector<std::string_view>& fields, std::optional<DateOrder> given) {
  const auto words = [](DateOrder order) { return order == DateOrder::kDayFirst ? "day" : "month"; };
  constexpr std::string_view kAdvice = "Give --date-order day-first or --date-order month-first";
  std::optional<DateOrder> order = given;
  std::string witness = "--date-order";
  const Row* doubted = nullptr;
  std::string doubt;
  for (const Row& row : csv_.rows()) {
    for (std::string_view field : fields) {
      const std::string_view text = Text(row, field);
      const LooseDate date = ParseLooseDate(text);
      if (!date.valid()) continue;
      if (date.short_year && !given) {
        csv_.Fail(
            row, fmt::format("{}: in \"{}\", the year may be first or last. {} if it is last, or else write it in full",
                             Heading(field), text, kAdvice));
      }
      if (date.day_first && date.month_first) {
        if (doubted != nullptr || date.day_first == date.month_first) continue;
        doubted = &row;
        doubt = fmt::format("{}: \"{}\" is {:.10} with the day first and {:.10} with the month first", Heading(field),
                            text, FormatTime(*date.day_first), FormatTime(*date.month_first));
        continue;
      }
      const DateOrder shown = date.day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
      if (!order) {
        order = shown;
        witness = fmt::format("\"{}\" on line {}", text, row.line);
      } else if (shown != *order) {
        csv_.Fail(row, fmt::format("{}: \"{}\" has the {} first, but {} has the {} first", Heading(field), text,
                                   words(shown), witness, words(*order)));
      }
    }
  }
  if (order) {
    date_order_ = *order;
  } else if (doubted != nullptr) {
    csv_.Fail(*doubted, fmt::format("{}, and no other date settles which. {}", doubt, kAdvice));
  }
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

bool Columns::GivesTime(const Row& row, std::string_view field) const {
  constexpr std::string_view kWords[] = {"unknown",        "none",   "unlimited", "infinite",
                                         "partitionlimit", "notset", "invalid"};
  const std::string_view text = Text(row, field);
  return !text.empty() && std::ranges::count(kWords, ColumnKey(text)) == 0;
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
  const std::optional<Time> date = ParseLooseDate(Text(row, field)).In(date_order_);
  if (!date && !csv_.Number(row, columns_.at(field))) {
    Fail(row, field, "seconds, or a date such as 2025-01-31 09:00:00");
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
                  csv_.Where(first), Heading(field), Text(first, field)));
}

void Columns::Fail(const Row& row, std::string_view field, std::string_view expected) const {
  csv_.Fail(row, columns_.at(field), expected);
}

}  // namespace muster
