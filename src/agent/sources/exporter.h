#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/exposition.h"
#include "agent/sources/source.h"

// What the sources that read a Prometheus exporter have in common.
namespace muster {

// Whether a name that an exporter gives for its host means this node. Unset believes any.
using HostCheck = std::function<bool(std::string_view host)>;

struct ExporterAddress {
  std::string url;
  HostCheck is_this_node;
};

// Asked before each scrape, as an exporter's pod may be replaced. Throws std::runtime_error.
using FindExporter = std::function<ExporterAddress()>;

// Reads successive pages of one exporter.
class ExporterReader {
 public:
  virtual ~ExporterReader() = default;
  // Throws SourceError if the page has no GPU of this node, or all are frozen.
  Reading Read(Time now, std::string_view page, const HostCheck& is_this_node = {});

 protected:
  using Fields = std::map<std::string, double, std::less<>>;
  // The field by which a repeated reading is told from a new one.
  static constexpr std::string_view kEnergy = "energy";

  struct ExportedGpu {
    GpuReading reading;  // Its `users` are the pods that its lines name, sorted.
    Fields fields;

    std::optional<double> Field(std::string_view name) const;
    void AddUser(const MetricLine& line);
  };

  virtual bool IsAboutGpu(const MetricLine& line) const = 0;
  // Gets each such line that is about this node. Finish follows the last one.
  virtual void Add(const MetricLine& line) = 0;
  // The GPUs of the lines added since the last call.
  virtual std::vector<ExportedGpu> Finish() = 0;
  // For Reading::caveat.
  virtual std::string CaveatOf(const std::vector<ExportedGpu>& gpus) const = 0;

 private:
  struct Last {
    Fields fields;
    Time changed;
    bool counter_stuck = false;  // The page changed without its energy counter, which therefore dates nothing.
  };

  // `fields` are those of each of the reading's GPUs.
  void MarkRepeats(Time now, std::vector<Fields> fields, Reading& reading);

  std::map<std::string, Last> last_;  // By UUID.
  bool labels_pods_ = false;
};

// `name` is the exporter's, for messages.
std::unique_ptr<GpuSource> NewExporterSource(std::string name, std::unique_ptr<ExporterReader> reader,
                                             FindExporter find, Duration timeout);

// Gives the users that an exporter shows to those GPUs of `reading` whose users are not known.
void BorrowUsers(const Reading& exported, Reading& reading);

}  // namespace muster
