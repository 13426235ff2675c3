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

std::map<std::string_view, std::string> MappedHeadings(const std::vector<Field>& fields,
                                                       const std::vector<std::string>& mappings,
                                                       std::string_view flag) {
  std::vector<std::string_view> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.front());
  std::map<std::string_view, std::string> headings;
  for (const std::string& mapping : mappings) {
    const size_t equals = mapping.find('=');
    const auto name = std::ranges::find(names, ColumnKey(mapping.substr(0, equals)), ColumnKey);
    if (equals == std::string::npos || name == names.end()) {
      throw InputError(fmt::format("{}: expected FIELD=HEADING, found \"{}\"; the fields are {}", flag, mapping,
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

}  // namespace

Columns::Columns(const std::string& path, const std::vector<Field>& fields, const std::vector<std::string>& mappings,
                 std::string_view flag)
    : Columns(path, fields, MappedHeadings(fields, mappings, flag), flag) {}

Columns::Columns(const std::string& path, const std::vector<Field>& fields, const Headings& mapped,
                 std::string_view flag)
    : csv_(ReadTextFile(path), path,
           [&](const std::string& key) {
             const auto has_key = [&](const Field& field) { return std::ranges::count(field, key, ColumnKey) > 0; };
             return std::ranges::any_of(fields, has_key) ||
                    std::ranges::any_of(mapped, [&](const auto& item) { return ColumnKey(item.second) == key; });
           }),
      flag_(flag) {
  for (const auto& [field, heading] : mapped) {
    const std::optional<size_t> column = csv_.FindColumn(heading);
    if (!column) csv_.Fail(csv_.header(), fmt::format("there is no column \"{}\", which {} names", heading, flag));
    columns_[field] = *column;
  }
  for (const Field& field : fields) {
    for (std::string_view heading : field) {
      const std::optional<size_t> column = Has(field.front()) ? std::nullopt : csv_.FindColumn(heading);
      const auto same = [&](const auto& item) { return item.second == column; };
      if (column && std::ranges::none_of(columns_, same)) columns_[field.front()] = *column;
    }
  }
}

void Columns::Require(const std::vector<std::string_view>& any_of, std::string_view purpose) const {
  if (std::ranges::any_of(any_of, [this](std::string_view field) { return Has(field); })) return;
  const std::string advice = flag_.empty() ? "" : fmt::format("; name it with {} {}=HEADING", flag_, any_of.front());
  csv_.Fail(csv_.header(), fmt::format("no column gives {} ({}){}", purpose, fmt::join(any_of, " or "), advice));
}

std::string_view Columns::Text(const Row& row, std::string_view field) const {
  const auto column = columns_.find(field);
  if (column == columns_.end()) return {};
  const std::string& cell = row.cells[column->second];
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
  // Nobody means a few bytes.
  if (resource == kMemory && number && *number > 0 && *number < 1e6) {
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

void Columns::Fail(const Row& row, std::string_view field, std::string_view expected) const {
  csv_.Fail(row, columns_.at(field), expected);
}

}  // namespace muster
