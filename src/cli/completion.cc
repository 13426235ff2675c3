#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"

namespace muster {
namespace {

bool IsPositional(const Flag& flag) { return !flag.names.starts_with('-'); }

bool TakesFile(const Flag& flag) {
  return flag.value_name == "FILE" || flag.value_name == "CSV" || flag.names.starts_with("FILE");
}

std::vector<std::string> SpellingsOf(const Flag& flag) {
  std::vector<std::string> spellings;
  std::istringstream names(flag.names);
  for (std::string name; std::getline(names, name, ',');) spellings.push_back(name);
  return spellings;
}

// To stand between single quotes, with a backslash before each of `special`.
std::string InQuotes(std::string_view text, std::string_view special = {}) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return escaped;
}

std::string BashCase(const Command& command) {
  std::string text;
  std::vector<std::string> words = {"--help"};
  std::vector<std::string> arguments;
  for (const Flag& flag : command.flags.all()) {
    if (IsPositional(flag)) {
      arguments.insert(arguments.end(), flag.choices.begin(), flag.choices.end());
      continue;
    }
    for (const std::string& name : SpellingsOf(flag)) {
      words.push_back(name);
      if (flag.takes == Flag::Takes::kSwitch) continue;
      text += fmt::format("    '{} {}') words='{}' ;;\n", command.name, name, fmt::join(flag.choices, " "));
    }
  }
  return text + fmt::format("    '{} '*) [[ $word == -* ]] && words='{}' || words='{}' ;;\n", command.name,
                            fmt::join(words, " "), fmt::join(arguments, " "));
}

// With nothing to offer, bash falls back on file names. It splits `--flag=value` at the `=`.
std::string BashScript(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += command.name + ' ';
    cases += BashCase(command);
  }
  return fmt::format(R"sh(_muster() {{
  local word=${{COMP_WORDS[COMP_CWORD]#=}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  [[ $before != = ]] || before=${{COMP_WORDS[COMP_CWORD - 2]}}
  case "${{COMP_WORDS[1]}} $before" in
{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _muster muster kubectl-muster
)sh",
                     cases, names);
}

std::string ZshSpecs(const Flag& flag) {
  const std::string values =
      !flag.choices.empty() ? fmt::format("({})", fmt::join(flag.choices, " ")) : (TakesFile(flag) ? "_files" : " ");
  const std::string_view repeats = flag.takes == Flag::Takes::kMany ? "*" : "";
  if (IsPositional(flag)) return fmt::format(" \\\n      '{}:{}:{}'", repeats, flag.names, values);
  const bool has_value = flag.takes != Flag::Takes::kSwitch;
  std::string specs;
  for (const std::string& name : SpellingsOf(flag)) {
    specs += fmt::format(" \\\n      '{}{}{}[{}]{}'", repeats, name, has_value && name.starts_with("--") ? "=" : "",
                         InQuotes(flag.help, "[]\\"), has_value ? ":value:" + values : "");
  }
  return specs;
}

std::string ZshScript(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, InQuotes(command.summary));
    cases += fmt::format("    {}) _arguments --help", command.name);
    for (const Flag& flag : command.flags.all()) cases += ZshSpecs(flag);
    cases += " ;;\n";
  }
  return fmt::format(R"sh(#compdef muster kubectl-muster
_muster() {{
  local -a subcommands=(
{}  )
  if ((CURRENT == 2)); then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _muster ]]; then _muster "$@"; else compdef _muster muster kubectl-muster; fi
)sh",
                     names, cases);
}

std::string FishOptions(const Flag& flag) {
  std::string options;
  if (!IsPositional(flag)) {
    for (const std::string& name : SpellingsOf(flag)) {
      options += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    if (flag.takes != Flag::Takes::kSwitch) options += " -r";
  }
  options += TakesFile(flag) ? " -F" : " -f";
  if (!flag.choices.empty()) options += fmt::format(" -a '{}'", fmt::join(flag.choices, " "));
  return options + fmt::format(" -d '{}'", InQuotes(flag.help, "\\"));
}

std::string FishScript(const std::vector<Command>& commands) {
  std::string script = "complete -c muster -f\ncomplete -c kubectl-muster -w muster\n";
  for (const Command& command : commands) {
    script += fmt::format("complete -c muster -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                          InQuotes(command.summary));
    for (const Flag& flag : command.flags.all()) {
      script +=
          fmt::format("complete -c muster -n '__fish_seen_subcommand_from {}'{}\n", command.name, FishOptions(flag));
    }
  }
  return script;
}

}  // namespace

Command CompletionCommand(const std::vector<Command>& commands) {
  auto shell = std::make_shared<std::string>();
  Command command{.name = "completion", .summary = "Print a shell's completion script", .run = [shell, &commands] {
                    const auto script = *shell == "bash" ? BashScript : (*shell == "zsh" ? ZshScript : FishScript);
                    fmt::print("{}", script(commands));
                    return kExitSuccess;
                  }};
  command.flags.Add("SHELL", *shell, "The shell").OneOf({"bash", "zsh", "fish"}).Required();
  return command;
}

}  // namespace muster
