#include "simulator/report/provenance.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "formats/document.h"

namespace muster {
namespace {

void ListConfigValues(const Json& mapping, const std::string& prefix, std::vector<RunReport::Setting>& settings) {
  for (const auto& [key, value] : mapping.Fields()) {
    const std::string name = prefix + std::string(key);
    if (!value || name == "apiVersion" || name == "kind") continue;
    if (value.type() == Json::Type::kObject) {
      ListConfigValues(value, name + '.', settings);
    } else {
      settings.push_back({name, value.type() == Json::Type::kArray ? value.Dump() : value.Scalar()});
    }
  }
}

}  // namespace

std::string CommandForShell(std::string_view program, const std::vector<std::string>& arguments) {
  constexpr std::string_view kPlain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
  std::string command(program);
  for (const std::string& word : arguments) {
    const bool plain = !word.empty() && word.find_first_not_of(kPlain) == std::string::npos;
    command += plain ? ' ' + word : fmt::format(" '{}'", boost::replace_all_copy(word, "'", R"('\'')"));
  }
  return command;
}

std::vector<RunReport::Setting> SettingsInConfig(std::string_view text, const std::string& file_name) {
  std::vector<RunReport::Setting> settings;
  for (const Document& document : ParseDocuments(text, file_name)) ListConfigValues(document.root(), "", settings);
  return settings;
}

}  // namespace muster
