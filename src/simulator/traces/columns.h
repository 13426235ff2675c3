#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv.h"
#include "model/time.h"

namespace muster {

// Something that a column can hold. Its name is its first heading, and the others are synonyms.
using Field = std::vector<std::string_view>;

// A CSV file whose columns are found by the names of fields. Every error names file, line and cause.
class Columns {
 public:
  using Row = Csv::Row;

  // `mappings` are `FIELD=HEADING`, as given to the flag `flag`.
  Columns(const std::string& path, const std::vector<Field>& fields, const std::vector<std::string>& mappings,
          std::string_view flag);

  const Csv& csv() const { return csv_; }
  bool Has(std::string_view field) const { return columns_.contains(field); }
  // Throws unless the file has one of the fields.
  void Require(const std::vector<std::string_view>& any_of, std::string_view purpose) const;

  // Empty without the column, and for `N/A` and the like.
  std::string_view Text(const Row& row, std::string_view field) const;
  // The rest require the column.
  double Number(const Row& row, std::string_view field, double least, double most) const;
  int Integer(const Row& row, std::string_view field, int least, int most) const;
  // A Kubernetes quantity or a plain number, of cores or of bytes.
  int64_t Amount(const Row& row, std::string_view field, std::string_view resource) const;
  // Seconds, `90m` or `[D-]H:MM:SS`.
  Duration Span(const Row& row, std::string_view field) const;
  // Seconds or a date, as the time since an origin that is the same for the whole file.
  Duration Moment(const Row& row, std::string_view field) const;

  [[noreturn]] void Fail(const Row& row, std::string_view field, std::string_view expected) const;

 private:
  using Headings = std::map<std::string_view, std::string>;  // By field.
  Columns(const std::string& path, const std::vector<Field>& fields, const Headings& mapped, std::string_view flag);

  Csv csv_;
  std::string flag_;
  std::map<std::string_view, size_t> columns_;
  mutable std::optional<bool> has_dates_;
};

}  // namespace muster
