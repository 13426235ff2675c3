#include "cli/program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>

#include "formats/document.h"
#include "formats/table.h"

namespace muster {
namespace {

// The last value wins, as with kubectl, so that a chart's extraArgs can override its own.
void NoteOverriddenValues(std::string_view name, std::vector<std::string> values) {
  const std::string last = values.back();
  std::erase(values, last);
  if (values.empty()) return;
  fmt::print(stderr, "note: {}\n",
             Printable(fmt::format(R"({} takes one value, so only the last counts: "{}", not "{}")", name, last,
                                   fmt::join(values, R"(" or ")"))));
}

void SetFlag(const Flag& flag, const std::vector<std::string>& values) {
  const std::string name = flag.names.substr(flag.names.rfind(',') + 1);
  try {
    for (const std::string& value : values) {
      if (flag.choices.empty() || std::ranges::count(flag.choices, value) > 0) continue;
      throw InputError(fmt::format("expected one of {}, found \"{}\"", fmt::join(flag.choices, ", "), value));
    }
    flag.set(values);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
  if (flag.takes != Flag::Takes::kMany) NoteOverriddenValues(name, values);
}

CLI::Option* DeclareFlag(CLI::App& app, const Flag& flag) {
  if (flag.takes == Flag::Takes::kSwitch) return app.add_flag(flag.names, flag.help);
  CLI::Option* option = app.add_option(flag.names, CLI::callback_t(), flag.help)->take_all();
  option->type_name(flag.choices.empty() ? flag.value_name : fmt::to_string(fmt::join(flag.choices, "|")));
  option->default_str(flag.default_value)->required(flag.required);
  if (flag.takes == Flag::Takes::kMany && !flag.names.starts_with('-')) option->expected(1, -1)->allow_extra_args();
  return option;
}

bool TakesValue(const std::vector<Command>& commands, std::string_view word) {
  const std::string wanted = fmt::format(",{},", word);
  return std::ranges::any_of(commands, [&](const Command& command) {
    return std::ranges::any_of(command.flags.all(), [&](const Flag& flag) {
      return flag.takes != Flag::Takes::kSwitch && (',' + flag.names + ',').find(wanted) != std::string::npos;
    });
  });
}

// As with kubectl, a command's flags may come before its name.
std::vector<const char*> CommandFirst(std::vector<const char*> words, const std::vector<Command>& commands) {
  size_t at = 1;
  while (at < words.size() && words[at][0] == '-') at += TakesValue(commands, words[at]) ? 2 : 1;
  if (at < words.size() && std::ranges::count(commands, std::string_view(words[at]), &Command::name) > 0) {
    const auto name = words.begin() + static_cast<ptrdiff_t>(at);
    std::rotate(words.begin() + 1, name, name + 1);
  }
  return words;
}

int Dispatch(int argc, const char* const* argv, const std::vector<Command>& commands) {
  CLI::App app("A Kubernetes scheduler for machine-learning work.", "muster");
  app.set_version_flag("--version", "muster " MUSTER_VERSION);
  app.require_subcommand(0, 1);
  std::vector<std::pair<const Flag*, const CLI::Option*>> options;
  for (const Command& command : commands) {
    CLI::App* sub = app.add_subcommand(command.name, command.summary);
    for (const Flag& flag : command.flags.all()) options.emplace_back(&flag, DeclareFlag(*sub, flag));
  }
  try {
    app.parse(argc, CommandFirst({argv, argv + argc}, commands).data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitSuccess : kExitBadInput;
  }
  for (const auto& [flag, option] : options) {
    if (option->count() > 0) SetFlag(*flag, option->results());
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    if (command.arguments) command.arguments->assign(argv + 1, argv + argc);
    return command.run();
  }
  fmt::print(stderr, "{}", app.help());
  return kExitBadInput;
}

}  // namespace

int RunProgram(int argc, const char* const* argv, const std::vector<Command>& commands) {
  try {
    const int status = Dispatch(argc, argv, commands);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw std::runtime_error("could not write the output");
    return status;
  } catch (const InputError& error) {
    fmt::print(stderr, "muster: {}\n", error.what());
    return kExitBadInput;
  } catch (const std::exception& error) {
    fmt::print(stderr, "muster: {}\n", error.what());
    return kExitFailure;
  }
}

}  // namespace muster
