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

  std::string subject;  // What was run, in a sentence.
  std::vector<Section> sections;
  std::vector<Chart> charts;
  Outcome outcome;              // Of the first run.
  std::optional<Section> jobs;  // Of the first run, and only for JSON.
};

// The row's labels and figures as people read them.
std::vector<std::string> CellsOf(const RunReport::Section& section, const RunReport::Row& row);

std::string ReportAsTables(const RunReport& report);
std::string ReportAsJson(const RunReport& report);
// One page that needs no other file and no script.
std::string ReportAsHtml(const RunReport& report);

}  // namespace muster
