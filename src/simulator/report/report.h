#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/outcome.h"

namespace muster {

// Stands for a figure that does not apply. Test for it with std::isnan.
inline constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();

// The results of some runs, ready to be shown in any format. A run is one policy on one size of cluster.
struct RunReport {
  enum class Best : uint8_t { kNone, kLowest, kHighest };
  struct Column {
    std::string key;  // For JSON.
    std::string heading;
    int decimals = 2;
    std::string meaning;  // Where the heading does not say it all.
    Best best = Best::kNone;
    bool ranks_sizes = false;  // `best` holds between sizes too, not only between policies.
    bool in_hours = false;     // Text adds the unit to the heading; the page picks one for each value.
    bool is_number = false;    // For a label that JSON gives as a number.
  };
  struct Row {
    std::vector<std::string> labels;
    std::vector<double> figures;
  };
  struct Section {
    std::string key;
    std::string title;
    std::vector<Column> columns;  // For the labels, then for the figures.
    std::vector<Row> rows;
    std::string group;   // The key of a label. The page keeps rows together that share it.
    std::string remark;  // Only for the page.

    // Empty, or kNoFigure, if there is no such column.
    std::string_view Label(const Row& row, std::string_view column_key) const;
    double Figure(const Row& row, std::string_view column_key) const;
  };
  // A date is in seconds since 1970, and a duration in seconds.
  enum class Unit : uint8_t { kCount, kPercent, kDuration, kDate, kNodes, kGpus };
  struct Series {
    std::string policy;
    std::vector<double> values;  // One for each x; none negative.
  };
  struct Chart {
    std::string title;
    std::string explanation;
    std::string empty;  // Shown in its place if no value is above 0.
    Unit x_unit = Unit::kCount;
    Unit y_unit = Unit::kCount;
    std::vector<double> x;  // Ascending.
    std::vector<Series> series;
    std::optional<size_t> nodes;  // Where sizes are compared, the one that it is about.
  };
  struct Parameter {
    std::string key;  // For JSON; people see it with spaces.
    std::string value;
    bool is_text = false;  // Otherwise a number or a boolean.
  };
  struct Policy {
    std::string name;
    size_t colour = 0;  // An index into the pages' palette, the same in every report.
  };
  // A job that a run could not finish, or a fill could not place.
  struct UnfinishedJob {
    std::string name;
    std::string queue;  // Empty in a fill.
    double gpus = 0;
    std::string reason;
    std::string policy;
    std::optional<size_t> nodes;  // Only where sizes are compared.
  };
  struct Setting {
    std::string name;
    std::string value;
    std::string instead_of;  // The default, if it has one that can be named.
  };
  // Only for the page: the other formats stay the same however the files were named and saved.
  struct Provenance {
    std::string version;
    std::string command;
    std::vector<Setting> flags;   // Those that differ from their defaults.
    std::vector<Setting> config;  // All that the config file sets.
    std::vector<std::string> notes;
  };

  bool is_fill = false;
  std::string subject;  // What was run, in a sentence.
  std::string answer;   // What came of it, in a sentence.
  std::vector<Parameter> parameters;
  Provenance provenance;
  std::vector<Policy> policies;
  std::vector<size_t> sizes;      // Numbers of nodes, as they were given. Empty unless sizes are compared.
  std::vector<Section> sections;  // The first has a row for each run.
  std::vector<Chart> charts;
  std::vector<UnfinishedJob> unfinished;
  Outcome outcome;              // Of the first run.
  std::optional<Section> jobs;  // Likewise, and only for JSON.
};

// The row's labels and figures, the latter with their column's decimals.
std::vector<std::string> CellsOf(const RunReport::Section& section, const RunReport::Row& row);
// `seed: 42, declared factor: 2`.
std::string ParametersInWords(const std::vector<RunReport::Parameter>& parameters);
// The two largest units: `45s`, `3h 20m`, `2d`.
std::string HoursInWords(double hours);

std::string ReportAsTables(const RunReport& report);
std::string ReportAsJson(const RunReport& report);
// One page that needs no other file. Only its charts need scripts to be allowed.
std::string ReportAsHtml(const RunReport& report);

}  // namespace muster
