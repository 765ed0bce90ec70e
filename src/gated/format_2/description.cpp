#include "gated/format_2/description.h"

#include <nlohmann/json.hpp>

#include "core/check.h"

namespace mendfield::gated::format_2 {

void upgrade(nlohmann::json& description) {
  const auto solver = description.at("pixels").at(0).at("solver").get<std::string>();
  const bool multigrid = solver == "multigrid";
  bool clamped = false;
  for (const char* pipeline : {"pixels", "coarse"}) {
    for (nlohmann::json& stage : description.at(pipeline)) {
      const bool solves = stage.at("solver") != "none";
      require(!solves || stage.at("solver") == solver, "all stages must use one solver");
      require(!solves || stage.contains("steps"), "a stage with a solver needs steps");
      clamped |= !solves || stage.value("clamps_ringing", false);
      stage.erase("solver");
      if (!solves) stage.erase("steps");
    }
  }
  const bool upsamples_in_steps = multigrid && description.at("coarse").at(0).value("scale", 1) > 1;
  description["format"] = 3;
  description["solver"] = multigrid && clamped ? "clamped_multigrid" : solver;
  description["coarse_levels"] = multigrid ? "percentiles" : description.at("levels");
  description["strips"] = upsamples_in_steps;
  description["flattens"] = upsamples_in_steps;
  description["refills"] = multigrid;
}

}  // namespace mendfield::gated::format_2
