#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

struct ConvertedYaml {
  // Where the value that starts at `offset` in `json` was written.
  struct Origin {
    size_t offset;
    int line;
    int column;
  };
  std::string json;             // A line for each document that is not empty.
  std::vector<Origin> origins;  // By offset.
};

// Resolves aliases and merge keys, and types scalars by YAML 1.1, as kubectl does. Throws InputError.
ConvertedYaml ConvertYaml(std::string_view text, const std::string& file_name);

}  // namespace muster
