#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "simulator/report/report.h"

namespace muster {

// The pieces of the report's page. report.css and report.js know their classes and attributes.

// Safe between tags and in a quoted attribute.
std::string AsHtmlText(std::string_view text);

// A part for each size, which the reader can open. That of the smallest size that finishes the most jobs is open.
std::string SizesAsHtml(const RunReport& report, const std::function<std::string(size_t nodes)>& content);

std::string SectionAsHtml(const RunReport& report, const RunReport::Section& section);
// Empty if every job finished.
std::string UnfinishedAsHtml(const RunReport& report);
// Holds the data, which report.js draws.
std::string ChartAsHtml(const RunReport& report, const RunReport::Chart& chart);

}  // namespace muster
