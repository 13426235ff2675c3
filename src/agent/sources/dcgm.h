#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/sources/source.h"

namespace muster {

// Reads successive scrapes of one dcgm-exporter, remembering enough to notice when it repeats itself or freezes.
class DcgmReader {
 public:
  // Throws SourceError if the text has no GPU, or all are frozen.
  Reading Read(Time now, std::string_view text);

 private:
  using Fields = std::map<std::string, double, std::less<>>;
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

}  // namespace muster
