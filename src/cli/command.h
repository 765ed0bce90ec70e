// Declares commands and their flags. Only command.cpp includes CLI11, which is slow to compile.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "io/text.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace mendfield::cli {

/// Ends the program with status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}
  Option& required();
  Option& needs(const Option& other);

 private:
  CLI::Option* option_;
};

/// An option as the command line has it.
struct GivenOption {
  std::string name;  ///< The long one.
  std::string form;  ///< As the help shows it, such as "PATH" or "INTEGER=0". Empty for a flag.
  std::string value;
};

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

/// `names` is like "-o,--output", or has no dashes for a positional argument. Targets must outlive the
/// program's run: keep them in a shared_ptr that the action holds.
class Command {
 public:
  using Parser = std::function<void(const std::string&)>;

  explicit Command(CLI::App* app) : app_(app) {}

  Command add_command(const std::string& name, const std::string& help);
  /// The heading in the help for the options that follow.
  void section(const std::string& heading);
  void action(std::function<void()> run);

  /// For an action: the options that were given to this command.
  [[nodiscard]] std::vector<GivenOption> given() const;

  Option flag(const std::string& names, bool& target, const std::string& help);

  /// `parse` gets the word, and throws UsageError if it is wrong. `form` shows the word in the help.
  Option parsed(const std::string& names, const std::string& form, const Parser& parse,
                const std::string& help);

  /// One or more paths.
  Option option(const std::string& names, std::vector<std::filesystem::path>& target,
                const std::string& help);

  /// A path, a string, a number, or a std::optional of one. The help shows a number's default.
  template <class T>
  Option option(const std::string& names, T& target, const std::string& help) {
    std::string form = form_of(target);
    if constexpr (std::is_arithmetic_v<T>) form += fmt::format("={}", target);
    return parsed(
        names, form, [&target](const std::string& word) { assign(target, word); }, help);
  }

  /// `target` is a Value or a std::optional of one.
  template <class Value, class Target>
  Option choice(const std::string& names, Target& target, const Choices<Value>& choices,
                const std::string& help) {
    std::string words;
    std::string preset;
    for (const auto& [word, value] : choices) {
      words += (words.empty() ? "" : "|") + word;
      if (target == value) preset = "=" + word;
    }
    const auto parse = [&target, choices, words](const std::string& word) {
      const auto found = std::ranges::find(choices, word, &Choices<Value>::value_type::first);
      if (found == choices.end()) throw UsageError(fmt::format("'{}' is not one of {}", word, words));
      target = found->second;
    };
    return parsed(names, words + preset, parse, help);
  }

  /// Converts one word as `option` does.
  template <class T>
  static void assign(T& target, const std::string& word) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto number = io::parse_number<T>(word);
      if (!number)
        throw UsageError(fmt::format("'{}' is not a valid {}", word, io::lowercase(form_of(target))));
      target = *number;
    } else {
      target = word;
    }
  }
  template <class T>
  static void assign(std::optional<T>& target, const std::string& word) {
    assign(target.emplace(), word);
  }

 private:
  template <class T>
  static std::string form_of(const T& /*target*/) {
    if (std::is_arithmetic_v<T>) return std::is_integral_v<T> ? "INTEGER" : "NUMBER";
    return std::is_same_v<T, std::string> ? "TEXT" : "PATH";
  }
  template <class T>
  static std::string form_of(const std::optional<T>& /*target*/) {
    return form_of(T{});
  }

  CLI::App* app_;
};

/// Parses the arguments and runs the chosen action, or prints the help. Throws UsageError.
void run_program(int argc, const char* const* argv, const std::function<void(Command&)>& declare);

}  // namespace mendfield::cli
