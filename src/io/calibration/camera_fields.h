// The fields that hold for one map of a calibration: its own, and those of the maps around it.
#pragma once

#include <map>

#include "io/calibration/formats.h"

namespace mendfield::io {

/// Whether the field gives fx, fy, cx or cy, or is meant to.
bool names_pinhole(const Node& field);
/// Whether such a field lies anywhere below the node.
bool holds_camera(const Node& node);

class CameraFields {
 public:
  /// For a map inside this one, whose fields come first. The tree must outlive the result.
  [[nodiscard]] CameraFields with(const Node& map) const;

  [[nodiscard]] bool is_whole() const;
  [[nodiscard]] bool has_projection() const { return find("projectionmatrix") != nullptr; }
  /// Each throws InvalidInput with the name of the field that is at fault.
  [[nodiscard]] Intrinsics raw() const;
  [[nodiscard]] Intrinsics rectified() const;

 private:
  struct Statement {
    const Node* field;
    std::vector<double> values;
    int level;
  };
  /// In a lens every field counts. Elsewhere, as in a chessboard's map, none is read.
  enum class Place { camera, lens, elsewhere };

  void gather(const Node& map, Place place);
  void read_field(const Node& field, const std::string& meaning);
  void state(const std::string& meaning, const Node& field, std::vector<double> values);
  [[nodiscard]] const Statement* find(const std::string& meaning) const;
  [[nodiscard]] double value(const std::string& meaning) const;
  [[nodiscard]] bool is_nerfstudios() const { return find("fx")->field->key == "flx"; }
  [[nodiscard]] Intrinsics pinhole() const;
  [[nodiscard]] std::vector<double> coefficients(bool is_fisheye) const;
  [[nodiscard]] Intrinsics published(Intrinsics camera) const;

  std::map<std::string, Statement> statements_;
  int level_ = 0;
  std::string fault_;
  std::string lens_fault_;  // It does not concern the rectified camera.
};

}  // namespace mendfield::io
