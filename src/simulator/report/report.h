#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "simulator/outcome.h"

namespace muster {

// The results of some runs, ready to be shown in any format. A figure that does not apply is NaN.
struct RunReport {
  struct Column {
    std::string key;  // For JSON.
    std::string heading;
    int decimals = 2;
    std::string meaning;     // Where the heading does not say it all.
    bool is_number = false;  // For a label that JSON gives as a number.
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
  };
  struct Series {
    std::string name;
    std::vector<std::pair<double, double>> points;  // None negative.
  };
  struct Chart {
    std::string title;
    std::string x_label;
    std::string y_label;
    std::vector<Series> series;
  };
  struct Parameter {
    std::string key;  // For JSON; people see it with spaces.
    std::string value;
    bool is_text = false;  // Otherwise a number or a boolean.
  };

  std::string subject;  // What was run, in a sentence.
  std::vector<Parameter> parameters;
  // Only for HTML: the other formats stay the same however the files were named and saved.
  std::vector<Parameter> sources;
  std::vector<std::string> notes;
  std::vector<Section> sections;
  std::vector<Chart> charts;
  std::string first_policy;
  std::optional<size_t> first_nodes;  // Only where sizes are compared.
  Outcome outcome;                    // Of the first run of the first policy, on the first size.
  std::optional<Section> jobs;        // Likewise, and only for JSON.
};

// The row's labels and figures as people read them.
std::vector<std::string> CellsOf(const RunReport::Section& section, const RunReport::Row& row);
// `seed: 42, declared factor: 2`.
std::string ParametersInWords(const std::vector<RunReport::Parameter>& parameters);

std::string ReportAsTables(const RunReport& report);
std::string ReportAsJson(const RunReport& report);
// One page that needs no other file and no script.
std::string ReportAsHtml(const RunReport& report);

}  // namespace muster
