#pragma once

#include <map>
#include <string>
#include <string_view>

#include "agent/sources/source.h"

namespace muster {

// Reads successive scrapes of one dcgm-exporter, remembering enough to notice when it freezes.
class DcgmReader {
 public:
  // Throws SourceError if the text has no GPU.
  Reading Read(Time now, std::string_view text);

 private:
  struct Energy {
    double millijoules = -1;
    Time changed;
  };
  std::map<std::string, Energy> energy_;
  bool labels_pods_ = false;
};

}  // namespace muster
