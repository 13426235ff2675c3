#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/commands.h"
#include "cli/live/options.h"
#include "cli/live/stored_usage.h"
#include "formats/csv_cell.h"
#include "formats/document.h"
#include "formats/table.h"
#include "objects/fields.h"
#include "scheduler/wall_clock.h"

namespace muster {
namespace {

struct UsageOptions {
  ConfigSource source;
  std::string ns;
  bool all_namespaces = false;
  std::vector<std::string> by;
  std::string since;
  std::string until;
  std::string output = "table";
};

struct UsageReport {
  std::vector<std::string> keys;
  std::vector<std::pair<std::vector<std::string>, Duration>> rows;  // The names, in the order of `keys`.
  Duration total{};
};

std::vector<std::string> UsageKeysOf(const std::vector<std::string>& flags) {
  const std::vector<std::string_view> known = {"queue", "user", "namespace", "model", "day"};
  std::vector<std::string> keys;
  for (const std::string& flag : flags) {
    for (std::string& key : Split(flag, ',')) {
      if (std::ranges::count(known, key) == 0) throw InputError(Printable("--by: " + ExpectedOneOf(known, key)));
      if (std::ranges::count(keys, key) == 0) keys.push_back(std::move(key));
    }
  }
  if (keys.empty()) keys.emplace_back("user");
  return keys;
}

std::optional<Day> DayInFlag(std::string_view flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (const std::optional<Duration> ago = ParseDuration(text)) return DayOf(WallTime() - *ago);
  for (const std::string& time : {text, text + "T00:00:00Z"}) {
    if (const std::optional<Time> parsed = ParseTime(time)) return DayOf(*parsed);
  }
  throw InputError(Printable(
      fmt::format(R"({}: expected a date such as 2026-03-01, or a time ago such as 7d, found "{}")", flag, text)));
}

std::string UsageNameOf(const std::string& key, Day day, const UsageKey& row) {
  if (key == "day") return FormatDay(day);
  return key == "queue" ? row.queue : key == "user" ? row.user : key == "model" ? row.model : row.ns;
}

// The largest first, within each day if they are by day.
UsageReport SumUsage(const std::vector<UsageRecord>& records, std::vector<std::string> keys) {
  UsageReport report{std::move(keys)};
  std::map<std::vector<std::string>, Duration> sums;
  for (const UsageRecord& record : records) {
    for (const UsageRecord::Row& row : record.rows) {
      std::vector<std::string> names;
      names.reserve(report.keys.size());
      for (const std::string& key : report.keys) names.push_back(UsageNameOf(key, record.day, row.key));
      sums[std::move(names)] += row.gpu_time;
      report.total += row.gpu_time;
    }
  }
  report.rows.assign(sums.begin(), sums.end());
  const auto day = static_cast<size_t>(std::ranges::find(report.keys, "day") - report.keys.begin());
  std::ranges::stable_sort(report.rows, {}, [day](const auto& row) {
    return std::pair(day < row.first.size() ? std::string_view(row.first[day]) : "", -row.second);
  });
  return report;
}

std::string GpuHours(Duration time, int decimals) {
  return fmt::format("{:.{}f}", std::chrono::duration<double, std::chrono::hours::period>(time).count(), decimals);
}

void PrintUsageTable(const UsageReport& report) {
  std::vector<std::string> headings = report.keys;
  for (std::string& heading : headings)
    std::ranges::transform(heading, heading.begin(), [](char c) { return c - 'a' + 'A'; });
  headings.insert(headings.end(), {"GPU-HOURS", "SHARE"});
  Table table(std::move(headings));
  for (auto [cells, time] : report.rows) {
    const double share =
        static_cast<double>(time.count()) / static_cast<double>(std::max<int64_t>(report.total.count(), 1));
    cells.insert(cells.end(), {GpuHours(time, 2), fmt::format("{:.1f}%", 100 * share)});
    table.Add(std::move(cells));
  }
  if (table.empty()) return PrintNote("no usage is stored for those days");
  fmt::print("{}", table.Text());
}

void PrintUsageJson(const UsageReport& report, const std::string& ns) {
  const auto quoted = [](const std::string& text) { return boost::json::serialize(boost::json::string_view(text)); };
  std::vector<std::string> rows;
  for (const auto& [names, time] : report.rows) {
    std::string fields;
    for (size_t i = 0; i < names.size(); ++i) fields += fmt::format(R"("{}":{},)", report.keys[i], quoted(names[i]));
    rows.push_back(fmt::format(R"({{{}"gpuHours":{}}})", fields, GpuHours(time, 6)));
  }
  PrintJsonLine(fmt::format(R"({{"rows":[{}],"gpuHours":{}{}}})", fmt::join(rows, ","), GpuHours(report.total, 6),
                            ns.empty() ? "" : R"(,"namespace":)" + quoted(ns)));
}

void PrintUsageCsv(const UsageReport& report) {
  std::string text = fmt::format("{},gpuHours\n", fmt::join(report.keys, ","));
  for (const auto& [names, time] : report.rows) {
    for (size_t i = 0; i < names.size(); ++i)
      text += (report.keys[i] == "day" ? names[i] : CsvCellOfName(names[i])) + ',';
    text += GpuHours(time, 6) + '\n';
  }
  // Without the mark, Excel takes the file to be in the local code page.
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  fmt::print("{}{}", is_ascii ? "" : kByteOrderMark, text);
}

int ShowUsage(const UsageOptions& options) {
  std::vector<std::string> keys = UsageKeysOf(options.by);
  const std::optional<Day> since = DayInFlag("--since", options.since);
  const std::optional<Day> until = DayInFlag("--until", options.until);
  if (since && until && until < since) throw InputError("--until is before --since");

  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  StoredUsage stored =
      ReadStoredUsage(client, options.all_namespaces ? "" : options.ns, /*may_narrow=*/!options.all_namespaces);
  std::erase_if(stored.records,
                [&](const UsageRecord& record) { return record.day < since || (until && record.day > until); });
  const UsageReport report = SumUsage(stored.records, std::move(keys));
  if (options.output == "json") {
    PrintUsageJson(report, stored.ns);
  } else if (options.output == "csv") {
    PrintUsageCsv(report);
  } else {
    PrintUsageTable(report);
  }
  return kExitSuccess;
}

}  // namespace

Command UsageCommand() {
  const auto options = std::make_shared<UsageOptions>();
  Command command{.name = "usage",
                  .summary = "Show the GPU hours of users, queues, namespaces or models",
                  .run = [options] { return ShowUsage(*options); }};
  Flags& flags = command.flags;
  flags.Add("--by", options->by, "queue, user, namespace, model or day, or several with commas. Default: user")
      .ValueName("KEY");
  flags.Add("--since", options->since, "The first day, in UTC: a date, or a time ago such as 7d. Default: all")
      .ValueName("DAY");
  flags.Add("--until", options->until, "The last day, likewise").ValueName("DAY");
  flags.Add("-n,--namespace", options->ns, "Only this namespace. Default: all, or your own if you may see no more")
      .ValueName("NAME");
  flags.Add("-A,--all-namespaces", options->all_namespaces, "All namespaces, or fail");
  flags.Add("-o,--output", options->output, "The format of the result").OneOf({"table", "json", "csv"});
  flags.Add("--kubeconfig", options->source.kubeconfig, "Default: $KUBECONFIG, then ~/.kube/config").ValueName("FILE");
  flags.Add("--context", options->source.context, "The kubeconfig context to use").ValueName("NAME");
  return command;
}

}  // namespace muster
