#pragma once

// The labels and annotations under `muster.dev/`.

#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"

namespace muster {

struct OwnKey {
  std::string_view key;
  Json value;
  bool is_label = false;
  bool in_template = false;  // Not in the object's own metadata.

  bool known() const;
  // For one that is not known: a sentence that names the nearest that is.
  std::string Warning() const;
};

// The first hundred in a manifest's metadata and in templates at any depth of its spec. Never throws.
std::vector<OwnKey> FindOwnKeys(const Json& manifest);

}  // namespace muster
