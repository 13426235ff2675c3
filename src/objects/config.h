#pragma once

#include <string>
#include <string_view>

#include "formats/json.h"
#include "model/settings.h"

namespace muster {

// The settings in a config file, over the defaults. An empty file changes nothing. Throws InputError, with the line.
Settings ReadSettings(const std::string& path);
// The same for a file's text.
Settings ParseSettings(std::string_view text, const std::string& file_name);
// The same for settings inside another document. Throws FieldError.
Settings ReadSettings(const Json& root);

}  // namespace muster
