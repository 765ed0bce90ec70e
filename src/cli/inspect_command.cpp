#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/report.h"
#include "cli/shared_flags.h"
#include "io/printable.h"

namespace mendfield::cli {
namespace {

struct InspectArguments {
  std::optional<Model> model;
  std::filesystem::path output;
  bool json = false;
};

void run_inspect(const InspectArguments& arguments) {
  const Model& model = *arguments.model;
  if (!arguments.output.empty()) write_image(arguments.output, draw_model(model));
  if (arguments.json) return fmt::print("{}", to_json(model));
  fmt::print("kind: {}\nsettings:\n", io::printable(model.kind()));
  for (const auto& [name, value] : model.settings())
    fmt::print("  {}: {}\n", io::printable(name), io::printable(value));
  fmt::print("arrays:\n");
  for (const auto& [name, shape] : model.shapes())
    fmt::print("  {}: {}\n", io::printable(name), fmt::join(shape, "x"));
}

}  // namespace

void add_inspect_command(Command& program) {
  const auto arguments = std::make_shared<InspectArguments>();
  Command command = program.add_command("inspect", "Describe a model, and draw what it has learned");
  add_model_flag(command, "MODEL", arguments->model, "A built-in name or a file").required();
  command.option("-o,--output", arguments->output, "The picture to draw");
  command.flag("--json", arguments->json, "Describe it as JSON");
  command.action([arguments] { run_inspect(*arguments); });
}

}  // namespace mendfield::cli
