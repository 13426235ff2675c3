#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simulator/report/report.h"

namespace muster {

// Quoted so that it can be pasted into a shell.
std::string CommandForShell(std::string_view program, const std::vector<std::string>& arguments);

// Each value in a config file, under a name such as `holds.starvationDelay`. Throws InputError.
std::vector<RunReport::Setting> SettingsInConfig(std::string_view text, const std::string& file_name);

}  // namespace muster
