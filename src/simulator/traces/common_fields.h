#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "simulator/traces/columns.h"

namespace muster {

// What lists of nodes and of jobs have in common.

// Adds those for GPUs, CPU and memory.
std::vector<Field> WithAmountFields(std::vector<Field> fields);
// Nothing if the file has no such column.
std::optional<int64_t> CpuInRow(const Columns& file, const Csv::Row& row);
std::optional<int64_t> MemoryInRow(const Columns& file, const Csv::Row& row);

void RequireRows(const Columns& file, std::string_view noun);

// Puts node-2 before node-10.
inline std::pair<size_t, std::string_view> NameOrder(const std::string& name) { return {name.size(), name}; }

}  // namespace muster
