#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv.h"
#include "model/time.h"
#include "simulator/traces/dates.h"
#include "simulator/traces/notes.h"

namespace muster {

// Something that a column can hold.
struct Field {
  std::vector<std::string_view> headings;  // The first is its name, and the others are synonyms.
  bool numeric = false;
  bool (*applies)(const Csv::Row& header) = nullptr;  // If set and false, only a mapping gives it a column.
};

// Rows that one note tells of.
struct RowTally {
  size_t count = 0;
  std::string first;  // `file:line`.

  void Add(const Csv& csv, const Csv::Row& row) {
    if (count++ == 0) first = csv.Where(row);
  }
};

// A CSV file whose columns are found by the names of fields. Every error names file, line and cause.
class Columns {
 public:
  using Row = Csv::Row;

  struct Layout {
    std::vector<Field> fields;
    std::vector<std::string_view> unneeded;  // Headings that are ignored without a note.
    std::string_view flag;
    std::vector<std::string> mappings;  // `FIELD=HEADING` as given to the flag, or `FIELD=` for no column.
    bool (*is_no_total)(const Columns&, const Row&) = nullptr;  // Keeps a row, whatever it is called.
    const std::string* text = nullptr;                          // The file's, if it has been read already.
  };
  // Leaves out rows of totals, and notes them and the columns that hold no field.
  Columns(const std::string& path, const Layout& layout, const TraceNotes& note);

  const Csv& csv() const { return csv_; }
  bool Has(std::string_view field) const { return columns_.contains(field); }
  // The flag named a column for it, or none.
  bool IsMapped(std::string_view field) const { return mapped_.contains(field); }
  // The file has the column, and not all of its cells are empty.
  bool HasValues(std::string_view field) const;
  // Throws unless the file has one of the fields.
  void Require(const std::vector<std::string_view>& any_of, std::string_view purpose) const;

  RowTally EraseRows(const std::function<bool(const Row&)>& unwanted);
  // Decides how Moment reads 1/2/2025: as `given`, or else as the dates of these fields show. Throws if they disagree,
  // or leave it open.
  void SettleDateOrder(const std::vector<std::string_view>& fields, std::optional<DateOrder> given);

  // Empty without the column, and for `N/A` and the like.
  std::string_view Text(const Row& row, std::string_view field) const;
  // False also for `Unknown`, `UNLIMITED` and Slurm's other words for a time that there is not.
  bool GivesTime(const Row& row, std::string_view field) const;
  // The rest require the column.
  const std::string& Heading(std::string_view field) const { return csv_.header().cells[columns_.at(field)]; }
  double Number(const Row& row, std::string_view field, double least, double most) const;
  int Integer(const Row& row, std::string_view field, int least, int most) const;
  // A Kubernetes quantity or a plain number, of cores or of bytes.
  int64_t Amount(const Row& row, std::string_view field, std::string_view resource) const;
  // Seconds, `90m` or `[D-]H:MM:SS`.
  Duration Span(const Row& row, std::string_view field) const;
  // Seconds or a date, as the time since an origin that is the same for the whole file.
  Duration Moment(const Row& row, std::string_view field) const;
  // Whether the moments read so far were dates, whose origin is 1970.
  bool has_dates() const { return has_dates_.value_or(false); }
  // Notes a column of moments that are all in the range of a spreadsheet's serial dates.
  void NoteSerialDates(std::string_view field, const TraceNotes& note) const;

  [[noreturn]] void Fail(const Row& row, std::string_view field, std::string_view expected) const;

 private:
  using Headings = std::map<std::string_view, std::string>;  // By field.
  Columns(const std::string& path, const Layout& layout, const Headings& mapped);
  void NoteIgnoredColumns(const Layout& layout, const TraceNotes& note) const;
  void DropTotals(const Layout& layout, const TraceNotes& note);

  Csv csv_;
  std::string flag_;
  std::map<std::string_view, size_t> columns_;
  std::set<std::string_view> mapped_;
  DateOrder date_order_ = DateOrder::kDayFirst;
  mutable std::optional<bool> has_dates_;
};

}  // namespace muster
