#include "io/tiff_geo.h"

#include <tinyxml2.h>

#include "io/pixels.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

// From OGC's GeoTIFF standard.
enum GeoTag : std::uint32_t {
  kPixelScaleTag = 33550,
  kTiePointsTag = 33922,
  kTransformationTag = 34264,
  kGeoKeysTag = 34735,
  kKeyNumbersTag = 34736,
  kKeyTextTag = 34737,
};

double number_in(std::string_view name, std::string text) {
  std::erase(text, ' ');
  const auto number = parse_number<double>(text);
  if (!number) refuse("its {} is '{}', which is not a number", name, quotable(text));
  return *number;
}

/// GDAL lists what a band's values mean as items with a role. The other items, such as statistics, go stale.
void read_value_meaning(const std::string& xml, Georeference& place) {
  tinyxml2::XMLDocument document;
  if (document.Parse(xml.c_str()) != tinyxml2::XML_SUCCESS || document.RootElement() == nullptr) return;
  for (const auto* item = document.RootElement()->FirstChildElement(); item != nullptr;
       item = item->NextSiblingElement()) {
    if (item->IntAttribute("sample") != 0 || item->GetText() == nullptr) continue;
    if (item->Attribute("role", "scale") != nullptr) place.value_scale = number_in("scale", item->GetText());
    if (item->Attribute("role", "offset") != nullptr)
      place.value_offset = number_in("offset", item->GetText());
    if (item->Attribute("role", "unittype") != nullptr) place.unit = item->GetText();
  }
}

std::string value_meaning_of(const Georeference& place) {
  if (place.value_scale == 1 && place.value_offset == 0 && place.unit.empty()) return {};
  tinyxml2::XMLPrinter xml;
  xml.OpenElement("GDALMetadata");
  const auto add = [&](const char* name, const std::string& text) {
    xml.OpenElement("Item");
    xml.PushAttribute("name", name);
    xml.PushAttribute("sample", 0);
    xml.PushAttribute("role", lowercase(name).c_str());
    xml.PushText(text.c_str());
    xml.CloseElement();
  };
  add("SCALE", fmt::format("{}", place.value_scale));
  add("OFFSET", fmt::format("{}", place.value_offset));
  if (!place.unit.empty()) add("UNITTYPE", place.unit);
  xml.CloseElement();
  return xml.CStr();
}

/// The raster coordinate of the image's outer corner: 0, or -0.5 if the coordinates count pixels' centres.
double corner_coordinate(const std::vector<std::uint16_t>& keys) {
  constexpr int kRasterTypeKey = 1025;
  constexpr int kPixelIsPoint = 2;
  for (std::size_t i = 4; i + 3 < keys.size(); i += 4) {
    if (keys[i] == kRasterTypeKey && keys[i + 3] == kPixelIsPoint) return -0.5;
  }
  return 0;
}

/// `axis` is 0 for columns and 1 for rows. A new pixel is `step` old ones wide.
void rescale_axis(Georeference& place, std::size_t axis, double step) {
  if (step == 1) return;
  const double corner = corner_coordinate(place.keys);
  if (axis < place.pixel_scale.size()) place.pixel_scale[axis] *= step;
  for (std::size_t i = axis; i < place.tie_points.size(); i += 6)
    place.tie_points[i] = (place.tie_points[i] - corner) / step + corner;
  for (std::size_t row = 0; row + 3 < place.transformation.size(); row += 4) {
    place.transformation[row + 3] += place.transformation[row + axis] * corner * (1 - step);
    place.transformation[row + axis] *= step;
  }
}

}  // namespace

Georeference read_geo_tags(const Tiff& tiff) {
  Georeference place{static_cast<int>(tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
                     static_cast<int>(tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
                     tiff.list<double>(kPixelScaleTag),
                     tiff.list<double>(kTiePointsTag),
                     tiff.list<double>(kTransformationTag),
                     tiff.list<std::uint16_t>(kGeoKeysTag),
                     tiff.list<double>(kKeyNumbersTag),
                     tiff.text(kKeyTextTag)};
  const std::string nodata = tiff.text(TIFFTAG_GDAL_NODATA);
  if (nodata.find_first_not_of(' ') != std::string::npos) place.nodata = number_in("GDAL_NODATA", nodata);
  read_value_meaning(tiff.text(TIFFTAG_GDAL_METADATA), place);
  return place;
}

void write_geo_tags(const Tiff& tiff, Georeference place, int height, int width) {
  if (place.is_placed() && place.height > 0 && place.width > 0) {
    require(same_aspect_ratio(height, width, place.height, place.width),
            "the georeference is for {}x{} pixels, and {}x{} has another aspect ratio", place.width,
            place.height, width, height);
    rescale_axis(place, 0, 1.0 * place.width / width);
    rescale_axis(place, 1, 1.0 * place.height / height);
  }
  tiff.set_list(kPixelScaleTag, place.pixel_scale);
  tiff.set_list(kTiePointsTag, place.tie_points);
  tiff.set_list(kTransformationTag, place.transformation);
  tiff.set_list(kGeoKeysTag, place.keys);
  tiff.set_list(kKeyNumbersTag, place.key_numbers);
  tiff.set_text(kKeyTextTag, place.key_text);
  tiff.set_text(TIFFTAG_GDAL_METADATA, value_meaning_of(place));
  if (place.nodata) tiff.set_text(TIFFTAG_GDAL_NODATA, fmt::format("{}", *place.nodata));
}

}  // namespace mendfield::io
