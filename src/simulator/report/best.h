#pragma once

#include <string>
#include <vector>

#include "simulator/report/report.h"

namespace muster {

using ReportRows = std::vector<const RunReport::Row*>;

ReportRows RowsOf(const RunReport::Section& section);
// The size of cluster that the row is about; 0 unless sizes are compared.
size_t NodesOf(const RunReport::Section& section, const RunReport::Row& row);

// A figure as the page and the answer show it. Figures that read the same count as a tie.
std::string FigureInWords(const RunReport::Column& column, double figure);

// The rows that leave the fewest jobs unfinished. Only they can be best: the others' figures lack the hardest jobs.
ReportRows MostFinished(const RunReport::Section& section, ReportRows rows);

// Those of MostFinished that have the best figure in the column. Empty if none has a figure.
ReportRows BestRows(const RunReport::Section& section, const RunReport::Column& column, const ReportRows& rows);

}  // namespace muster
