#include "simulator/traces/common_fields.h"

#include <fmt/format.h>

#include <cmath>

#include "model/resources.h"

namespace muster {

std::vector<Field> WithAmountFields(std::vector<Field> fields) {
  const std::vector<std::string_view> amounts[] = {
      {"gpus", "gpu", "num_gpu", "num_gpus", "gpu_num", "gpu_count", "ngpus"},
      {"cpu_milli", "milli_cpu"},
      {"cpu", "cpus", "cores", "cpu_cores", "vcpus", "num_cpu", "num_cpus", "cpu_num", "ncpus"},
      // Of memory, people write GB and mean GiB.
      {"memory_mib", "mem_mib", "memory_mb", "mem_mb"},
      {"memory_gib", "mem_gib", "memory_gb", "mem_gb"},
      {"memory", "mem"}};
  for (const auto& headings : amounts) fields.push_back({.headings = headings, .numeric = true});
  return fields;
}

std::optional<int64_t> CpuInRow(const Columns& file, const Csv::Row& row) {
  if (file.Has("cpu_milli")) return std::llround(file.Number(row, "cpu_milli", 0, 1e9));
  return file.Has("cpu") ? std::optional(file.Amount(row, "cpu", kCpu)) : std::nullopt;
}

std::optional<int64_t> MemoryInRow(const Columns& file, const Csv::Row& row) {
  if (file.Has("memory_mib")) return std::llround(file.Number(row, "memory_mib", 0, 1e9) * (1 << 20));
  if (file.Has("memory_gib")) return std::llround(file.Number(row, "memory_gib", 0, 1e6) * (1 << 30));
  return file.Has("memory") ? std::optional(file.Amount(row, "memory", kMemory)) : std::nullopt;
}

void RequireRows(const Columns& file, std::string_view noun) {
  if (file.csv().rows().empty()) file.csv().Fail(file.csv().header(), fmt::format("no {} follows the header", noun));
}

}  // namespace muster
