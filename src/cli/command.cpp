#include "cli/command.h"

#include <CLI/CLI.hpp>

namespace mendfield::cli {

Option& Option::required() {
  option_->required();
  return *this;
}

Option& Option::needs(const Option& other) {
  option_->needs(other.option_);
  return *this;
}

Command Command::add_command(const std::string& name, const std::string& help) {
  app_->require_subcommand(1);
  return Command(app_->add_subcommand(name, help)->require_subcommand(0, 0));
}

void Command::section(const std::string& heading) { app_->option_defaults()->group(heading); }

void Command::action(std::function<void()> run) { app_->callback(std::move(run)); }

std::vector<GivenOption> Command::given() const {
  std::vector<GivenOption> options;
  for (const CLI::Option* option : app_->get_options()) {
    const std::string form = option->get_expected_max() == 0 ? "" : option->get_type_name();
    for (const std::string& value : option->results()) options.push_back({option->get_name(), form, value});
  }
  return options;
}

Option Command::flag(const std::string& names, bool& target, const std::string& help) {
  return Option(app_->add_flag_callback(
      names, [&target] { target = true; }, help));
}

Option Command::parsed(const std::string& names, const std::string& form, const Parser& parse,
                       const std::string& help) {
  const auto take = [names, parse](const CLI::results_t& words) {
    try {
      parse(words.front());
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", names, error.what()));
    }
    return true;
  };
  return Option(app_->add_option(names, take, help)->type_name(form));
}

Option Command::option(const std::string& names, std::vector<std::filesystem::path>& target,
                       const std::string& help) {
  const auto take = [&target](const CLI::results_t& words) {
    target.assign(words.begin(), words.end());
    return true;
  };
  return Option(app_->add_option(names, take, help)->type_name("PATH")->expected(1, -1)->allow_extra_args());
}

void run_program(int argc, const char* const* argv, const std::function<void(Command&)>& declare) {
  CLI::App app("Fills in depth maps, masks and label maps with learned random fields.", "mendfield");
  app.set_version_flag("--version", "mendfield " MENDFIELD_VERSION);
  app.get_formatter()->column_width(34);
  Command program(&app);
  declare(program);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    std::string command = app.get_name();
    for (const CLI::App* level = &app; !level->get_subcommands().empty();) {
      level = level->get_subcommands().front();
      command += " " + level->get_name();
    }
    // A misspelt word otherwise shows only as a missing one.
    const auto unknown = app.remaining(true);
    const std::string cause =
        unknown.empty() ? error.what() : fmt::format("'{}' is not understood", unknown.front());
    throw UsageError(fmt::format("{}; see '{} --help'", cause, command));
  }
}

}  // namespace mendfield::cli
