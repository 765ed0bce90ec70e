// What the fields around a camera say. The tools differ in spelling more than in meaning, so each field
// becomes one or more statements. A field that is damaged, that contradicts another, or that may change the
// camera and is not understood, is a fault.
#include "io/calibration/camera_fields.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "camera/intrinsics.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

/// Each row is a meaning and its spellings, as plain words.
std::map<std::string, std::string> vocabulary(std::initializer_list<std::string_view> rows) {
  std::map<std::string, std::string> meanings;
  for (const std::string_view row : rows) {
    const std::vector<std::string> words = words_of(row);
    for (const std::string& word : words) meanings[word] = words[0];
  }
  return meanings;
}

std::string meaning_of(const std::string& key) {
  static const auto kMeanings = vocabulary({"fx flx",
                                            "fy fly",
                                            "cx ppx u0",
                                            "cy ppy v0",
                                            "fxfycxcy intrinsics intrinsic cameraintrinsics",
                                            "k cameramatrix intrinsicmatrix camk mtx",
                                            "projectionmatrix p",
                                            "width imagewidth w",
                                            "height imageheight h",
                                            "resolution imagesize cameraresolution",
                                            "k1",
                                            "k2",
                                            "k3",
                                            "k4",
                                            "k5",
                                            "k6",
                                            "p1",
                                            "p2",
                                            "distortionparams",
                                            "distortion distortioncoefficients distortioncoeffs",
                                            "distortion distcoeffs distcoeff distcoefs coeffs dist d",
                                            "model cameramodel distortionmodel lensmodel cammodel",
                                            "model type cameratype distortiontype modeltype",
                                            "isfisheye fisheyemodel",
                                            "bf",
                                            "stereob extrinsicbaseline",
                                            "binningx",
                                            "binningy",
                                            "roi"});
  const auto found = kMeanings.find(key);
  return found == kMeanings.end() ? "" : found->second;
}

/// By its name, or because it looks like a lens: 4, 5 or 8 fractions.
bool may_change_camera(const Node& field, bool is_near) {
  static const std::set<std::string> kTerms = {"xi",   "alpha", "beta", "omega", "taux",
                                               "tauy", "codx",  "cody", "sx1",   "sy1"};
  const std::string& key = field.key;
  if (has_any(key, "err std flag fix zero distance time")) return false;
  const bool is_term = key.size() == 2 && has_any(key.substr(0, 1), "k p s d") && std::isdigit(key[1]) != 0;
  if (is_term ||
      has_any(key, "dist coef lens radial tangent prism fisheye skew poly crop binning flip mirror") ||
      kTerms.contains(key))
    return true;
  const std::vector<double> numbers = field.numbers();
  return is_near && (numbers.size() == 4 || numbers.size() == 5 || numbers.size() == 8) &&
         !is_rotation_name(key) &&
         std::ranges::any_of(numbers, [](double k) { return k != 0 && std::abs(k) < 1; });
}

bool is_blank(const Node& field) {
  const Node& items = field.content();
  return std::ranges::all_of(items.children, is_blank) &&
         std::ranges::all_of(words_of(items.text), [](const std::string& word) {
           return parse_number<double>(word) == 0.0 ||
                  std::set<std::string>{"false", "none", "null"}.contains(lowercase(word));
         });
}

constexpr double kNoLens = -1;  // Beside the values of DistortionModel.

/// Empty for a name that leaves the lens open.
std::optional<double> model_named(const Node& field, bool& is_unknown) {
  // The digits are the values of librealsense's enum.
  static const auto kModels = vocabulary(
      {"pinhole simplepinhole perspective", "none rectified 0",
       "brownconrady plumbbob rationalpolynomial radtan radialtangential 4",
       "brownconrady opencv fullopencv simpleradial radial", "modifiedbrownconrady inversebrownconrady 1 2",
       "fisheye equidistant equi opencvfisheye 5", "fisheye kannalabrandt kannalabrandt4 kannalabrandt8"});
  std::string name = plain_word(field.text);
  if (name.starts_with("distortion")) name.erase(0, 10);  // As pyrealsense2 prints it.
  if (!kModels.contains(name)) {
    // The bare keys may also name a device, such as the D435.
    const bool may_be_device =
        field.key == "type" || (field.key == "model" && has_any(name, "0 1 2 3 4 5 6 7 8 9"));
    require(name.empty() || (may_be_device && name.size() > 3 &&
                             !has_any(name, "fish omni spher equi eucm theta brown kannala prism")),
            "the {} '{}' is not supported", quotable(field.name), quotable(field.text));
    is_unknown = !name.empty();
    return {};
  }
  const std::array<std::string_view, 4> order = {"none", "brownconrady", "modifiedbrownconrady", "fisheye"};
  const auto found = std::ranges::find(order, kModels.at(name));
  return found == order.end() ? std::nullopt : std::optional<double>(found - order.begin() - 1);
}

}  // namespace

bool is_field_name(const std::string& word) {
  const std::string key = plain_word(word.substr(word.rfind('.') + 1));
  return (key.size() > 1 && !meaning_of(key).empty() && key != "type" && key != "model") || is_pose_part(key);
}

bool names_pinhole(const Node& field) {
  const std::string meaning = meaning_of(field.key);
  if (field.is_map() || field.holds_maps()) return false;
  return meaning == "fx" || meaning == "fy" || meaning == "cx" || meaning == "cy" || meaning == "fxfycxcy" ||
         (meaning == "k" && (field.key != "k" || field.numbers().size() != 1));
}

bool holds_camera(const Node& node) {
  return std::ranges::any_of(node.children,
                             [](const Node& child) { return names_pinhole(child) || holds_camera(child); });
}

CameraFields CameraFields::with(const Node& map) const {
  CameraFields inner = *this;
  ++inner.level_;
  inner.gather(map, Place::camera);
  return inner;
}

void CameraFields::gather(const Node& map, Place place) {
  for (const Node& field : map.children) {
    const std::string meaning =
        meaning_of(map.key == "stereo" || map.key == "extrinsic" ? map.key + field.key : field.key);
    try {
      require(field.name != "<<", "the YAML merges maps with '<<'; write their fields out");
      if (holds_camera(field)) continue;
      const bool is_doubtful = place == Place::lens || may_change_camera(field, place == Place::camera) ||
                               (meaning == "distortion" && field.key != "d");
      if ((field.is_map() && meaning != "roi") || field.holds_maps()) {
        const bool is_group = meaning == "resolution" || meaning == "fxfycxcy" || field.key == "camera" ||
                              field.key == "stereo" || field.key == "extrinsic";
        gather(field, place == Place::elsewhere ? place
                      : is_doubtful             ? Place::lens
                      : is_group                ? Place::camera
                                                : Place::elsewhere);
      } else if (!meaning.empty() && place != Place::elsewhere) {
        read_field(field, meaning);
      } else if (is_doubtful && !is_blank(field) && lens_fault_.empty()) {
        lens_fault_ = fmt::format("'{}' may change the lens and is not understood, so no camera is read",
                                  quotable(field.name.empty() ? field.text : field.name));
      }
    } catch (const InvalidInput& error) {
      std::string& fault = meaning == "model" || meaning == "distortion" ? lens_fault_ : fault_;
      if (fault.empty()) fault = error.what();
    }
  }
}

void CameraFields::read_field(const Node& field, const std::string& meaning) {
  const bool is_four = meaning == "fxfycxcy" && field.numbers().size() == 4;
  if (is_four || meaning == "k" || meaning == "fxfycxcy") {
    const std::vector<double> n = field.numbers(field.numbers().size());
    const auto pinhole = is_four ? Intrinsics{n[0], n[1], n[2], n[3]} : camera_of_matrix(n);
    if (!pinhole)
      refuse("{} is neither fx, fy, cx, cy nor a matrix [fx 0 cx; 0 fy cy; 0 0 1]", quotable(field.name));
    for (const auto& [name, value] :
         {std::pair("fx", pinhole->fx), {"fy", pinhole->fy}, {"cx", pinhole->cx}, {"cy", pinhole->cy}})
      state(name, field, {value});
  } else if (meaning == "model") {
    bool is_unknown = false;
    if (const auto model = model_named(field, is_unknown)) state(meaning, field, {*model});
    if (is_unknown) state("device", field, {});
  } else if (meaning == "isfisheye") {
    require(is_blank(field) || lowercase(field.text) == "true" || field.text == "1",
            "{} must be true or false", quotable(field.name));
    if (!is_blank(field)) state("model", field, {static_cast<double>(DistortionModel::fisheye)});
  } else if (meaning == "distortion" || meaning == "distortionparams") {
    const std::vector<double> n = field.numbers();
    require(is_blank(field) ||
                (meaning == "distortion" ? std::set<std::size_t>{4, 5, 8, 12, 14}.contains(n.size())
                                         : n.size() == 6),
            "{} must be {} numbers", quotable(field.name), meaning == "distortion" ? "4, 5 or 8" : "6");
    state(meaning, field, field.numbers(n.size()));
  } else if (meaning == "roi" || meaning == "projectionmatrix") {
    state(meaning, field, {});
  } else {
    state(meaning, field, field.numbers(meaning == "resolution" ? 2 : 1));
  }
}

void CameraFields::state(const std::string& meaning, const Node& field, std::vector<double> values) {
  if (const Statement* earlier = find(meaning); earlier != nullptr && earlier->level == level_) {
    require(earlier->field->key != field.key, "{} is given twice; keep one camera only",
            quotable(field.name));
    const auto agree = [](double a, double b) { return std::abs(a - b) <= 1e-5 * std::abs(a); };
    require(std::ranges::equal(values, earlier->values, agree), "{} contradicts {}", quotable(field.name),
            quotable(earlier->field->name));
  }
  statements_[meaning] = {&field, std::move(values), level_};
}

const CameraFields::Statement* CameraFields::find(const std::string& meaning) const {
  const auto found = statements_.find(meaning);
  return found == statements_.end() ? nullptr : &found->second;
}

double CameraFields::value(const std::string& meaning) const {
  return find(meaning) != nullptr ? find(meaning)->values[0] : 0;
}

bool CameraFields::is_whole() const {
  return std::ranges::all_of(words_of("fx fy cx cy"),
                             [&](const std::string& name) { return find(name) != nullptr; });
}

Intrinsics CameraFields::pinhole() const {
  require(fault_.empty(), "{}", lens_fault_.empty() || is_whole() ? fault_ : lens_fault_ + "; " + fault_);
  for (const std::string& name : words_of("fx fy cx cy"))
    require(find(name) != nullptr, "{} is missing, so there is no camera", name);
  Intrinsics camera{value("fx"), value("fy"), value("cx"), value("cy")};
  set_size(camera, value("width"), value("height"));
  if (const Statement* size = find("resolution"); size != nullptr && camera.width == 0) {
    const double first = size->values[0];
    const double second = size->values[1];
    // Kalibr defines width first. Others write either order, and only the principal point can tell which.
    const bool is_defined = size->field->key == "resolution" && find("fx")->field->key == "intrinsics";
    const double straight = camera::off_centre(camera, second, first);
    const double swapped = camera::off_centre(camera, first, second);
    const bool is_straight = is_defined || first == second || 2 * straight < swapped;
    require(is_straight || 2 * swapped < straight,
            "{} may give the width or the height first; name them width and height",
            quotable(size->field->name));
    set_size(camera, is_straight ? first : second, is_straight ? second : first);
  }
  return camera;
}

/// In OpenCV's order for the model.
std::vector<double> CameraFields::coefficients(bool is_fisheye) const {
  std::map<std::string, double> terms;
  for (const std::string& name : words_of("k1 k2 k3 k4 k5 k6 p1 p2")) terms[name] = value(name);
  const auto is_zero = [](const auto& term) { return term.second == 0; };
  if (const Statement* list = find("distortionparams"); list != nullptr && !is_blank(*list->field)) {
    require(is_nerfstudios() && std::ranges::all_of(terms, is_zero),
            "{} is understood only as a nerfstudio file's one lens", quotable(list->field->name));
    for (int i = 0; const std::string& name : words_of("k1 k2 k3 k4 p1 p2")) terms[name] = list->values[i++];
  }
  require(is_fisheye || !is_nerfstudios() || terms["k4"] == 0,
          "nerfstudio's k4, a radial term of the eighth power, is not supported");
  const bool has_terms = !std::ranges::all_of(terms, is_zero);
  std::vector<double> named;
  for (const std::string& name : words_of(is_fisheye ? "k1 k2 k3 k4" : "k1 k2 p1 p2 k3 k4 k5 k6"))
    named.push_back(std::exchange(terms[name], 0));
  for (const auto& [name, rest] : terms) require(rest == 0, "a fisheye lens with {} is not supported", name);
  const Statement* list = find("distortion");
  if (list == nullptr) return named;
  named.resize(std::max(named.size(), list->values.size()));
  std::vector<double> listed = list->values;
  listed.resize(named.size());
  require(!has_terms || named == listed, "{} contradicts k1, k2 and the other named terms",
          quotable(list->field->name));
  return listed;
}

Intrinsics CameraFields::raw() const {
  Intrinsics camera = pinhole();
  require(lens_fault_.empty(), "{}", lens_fault_);
  camera.distortion_model = static_cast<DistortionModel>(std::max(0.0, value("model")));
  set_distortion(camera, coefficients(camera.distortion_model == DistortionModel::fisheye));
  const Statement* doubt = find("model") == nullptr    ? find("device")
                           : value("model") == kNoLens ? find("model")
                                                       : nullptr;
  if (doubt != nullptr && camera.distortion != Intrinsics{}.distortion)
    refuse("the {} '{}' is not supported with distortion coefficients", quotable(doubt->field->name),
           quotable(doubt->field->text));
  camera.first_pixel = is_nerfstudios() ? 0.5 : 0;
  camera.baseline = find("bf") != nullptr ? value("bf") / camera.fx : value("stereob");
  return published(camera);
}

Intrinsics CameraFields::rectified() const {
  const Node& field = *find("projectionmatrix")->field;
  const std::vector<double> numbers = field.numbers(12);
  std::optional<Intrinsics> camera = camera_of_matrix(numbers);
  if (!camera) refuse("{} is not a matrix [fx 0 cx Tx; 0 fy cy Ty; 0 0 1 0]", quotable(field.name));
  set_size(*camera, pinhole().width, pinhole().height);
  camera->baseline = std::abs(numbers[3] / camera->fx);
  return published(*camera);
}

/// What ROS's binning and region of interest leave of a camera.
Intrinsics CameraFields::published(Intrinsics camera) const {
  const Node* region = find("roi") != nullptr ? find("roi")->field : nullptr;
  if (region != nullptr && region->is_map() && !is_blank(*region)) {
    camera.cx -= region->required("x_offset").number();
    camera.cy -= region->required("y_offset").number();
    set_size(camera, region->required("width").number(), region->required("height").number());
  }
  const double across = std::max(1.0, value("binningx"));
  const double down = std::max(1.0, value("binningy"));
  if (across * down == 1) return camera;
  return camera.resized(static_cast<int>(camera.height / down), static_cast<int>(camera.width / across));
}

}  // namespace mendfield::io
