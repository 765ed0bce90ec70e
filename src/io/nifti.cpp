// NIfTI-1 and NIfTI-2 in one file: a header of fixed layout, extensions, and then the voxels with x fastest.
#include <cmath>

#include "io/array_files.h"
#include "io/byte_stream.h"
#include "io/pixels.h"
#include "io/text.h"
#include "io/volume_placement.h"

namespace mendfield {
namespace io {
namespace {

/// A field's offset and type, as nifti1.h and nifti2.h give them.
struct NiftiField {
  std::size_t offset;
  ElementType type;
};

struct NiftiVersion {
  std::int32_t size;
  std::size_t magic_offset;
  std::string_view magic;
  NiftiField dim, datatype, bitpix, pixdim, vox_offset, scl_slope, xyzt_units, qform_code, quatern_b, srow_x;
};

using enum ElementType;
// scl_inter follows scl_slope, sform_code follows qform_code, and the offsets follow the quaternion.
constexpr NiftiVersion kNifti1 = {348,
                                  344,
                                  "n+1",
                                  {40, int16},
                                  {70, int16},
                                  {72, int16},
                                  {76, float32},
                                  {108, float32},
                                  {112, float32},
                                  {123, uint8},
                                  {252, int16},
                                  {256, float32},
                                  {280, float32}};
constexpr NiftiVersion kNifti2 = {540,
                                  4,
                                  "n+2",
                                  {16, int64},
                                  {12, int16},
                                  {14, int16},
                                  {104, float64},
                                  {168, int64},
                                  {176, float64},
                                  {500, int32},
                                  {344, int32},
                                  {352, float64},
                                  {400, float64}};

constexpr std::array<std::pair<int, ElementType>, 10> kNiftiTypes = {{{2, uint8},
                                                                      {4, int16},
                                                                      {8, int32},
                                                                      {16, float32},
                                                                      {64, float64},
                                                                      {256, int8},
                                                                      {512, uint16},
                                                                      {768, uint32},
                                                                      {1024, int64},
                                                                      {1280, uint64}}};

class NiftiHeader {
 public:
  explicit NiftiHeader(ByteStream& stream) : bytes_(sizeof(std::int32_t)) {
    stream.read(bytes_);
    const auto size = [&] { return number({0, int32}); };
    swapped_ = size() != kNifti1.size && size() != kNifti2.size;
    require(size() == kNifti1.size || size() == kNifti2.size, "not a NIfTI file");
    version_ = size() == kNifti1.size ? &kNifti1 : &kNifti2;
    bytes_.resize(version_->size);
    stream.read(std::span(bytes_).subspan(sizeof(std::int32_t)));
    require(std::ranges::equal(std::span(bytes_).subspan(version_->magic_offset, 3),
                               std::as_bytes(std::span(version_->magic))),
            "not a NIfTI file that holds its own voxels; a pair of .hdr and .img must be joined first");
  }

  [[nodiscard]] bool swapped() const { return swapped_; }
  [[nodiscard]] std::int64_t size() const { return version_->size; }
  [[nodiscard]] double operator()(NiftiField NiftiVersion::*field, std::size_t index = 0) const {
    return number(version_->*field, index);
  }
  [[nodiscard]] std::int64_t whole(NiftiField NiftiVersion::*field, std::size_t index = 0) const {
    const double value = (*this)(field, index);
    require(std::abs(value) <= INT32_MAX, "the header is damaged: it holds the size or code {}", value);
    return static_cast<std::int64_t>(value);
  }

 private:
  [[nodiscard]] double number(NiftiField field, std::size_t index = 0) const {
    const std::size_t size = element_size(field.type);
    std::array<std::byte, sizeof(double)> element{};
    std::copy_n(&bytes_[field.offset + index * size], size, element.begin());
    if (swapped_) swap_bytes(std::span(element).first(size), size);
    double value = 0;
    read_elements(element.data(), field.type, 0, 1, &value);
    return value;
  }

  Bytes bytes_;
  bool swapped_ = false;
  const NiftiVersion* version_ = nullptr;
};

/// Past the third, axes of one element are dropped: ITK writes a voxel's channels on the fifth.
std::vector<std::int64_t> nifti_shape(const NiftiHeader& header) {
  const std::int64_t axes = header.whole(&NiftiVersion::dim);
  require(axes >= 2 && axes <= 7, "the header gives {} axes, and there must be 2 to 7", axes);
  std::vector<std::int64_t> shape;
  for (std::size_t axis = axes; axis > 0; --axis) {
    const std::int64_t side = header.whole(&NiftiVersion::dim, axis);
    require(side > 0, "its axis {} has {} voxels", axis, side);
    if (axis <= 3 || side != 1) shape.push_back(side);
  }
  require(shape.size() <= 4, "it has {} axes of channels, and may have one", shape.size() - 3);
  return shape;
}

VolumeGeometry nifti_geometry(const NiftiHeader& header) {
  VolumeGeometry geometry;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double step = std::abs(header(&NiftiVersion::pixdim, 3 - axis));
    geometry.spacing[axis] = step > 0 && std::isfinite(step) ? step : 1;
  }
  geometry.units = static_cast<int>(header.whole(&NiftiVersion::xyzt_units));
  geometry.qform_code = static_cast<int>(header.whole(&NiftiVersion::qform_code));
  geometry.sform_code = static_cast<int>(header.whole(&NiftiVersion::qform_code, 1));
  if (geometry.qform_code > 0) {
    for (std::size_t i = 0; i < 6; ++i) geometry.qform[i] = header(&NiftiVersion::quatern_b, i);
    geometry.qform.back() = header(&NiftiVersion::pixdim) < 0 ? -1 : 1;
  }
  geometry.affine = affine_of_qform(geometry);
  for (std::size_t i = 0; geometry.sform_code > 0 && i < geometry.affine.size(); ++i) {
    geometry.affine[i] = header(&NiftiVersion::srow_x, i);
  }
  return geometry;
}

/// Whether the values are labels that a writer has spread over its type's range, as nibabel does when it
/// saves floats: each is a whole number, to within half of the `step` between stored values and float32's
/// rounding.
bool are_scaled_labels(std::span<const float> values, double step, double intercept) {
  constexpr double kRounding = 1e-4;
  constexpr double kMostRounding = 0.01;
  const double quantisation = step < 0.5 ? step / 2 : 0;
  return std::ranges::all_of(values, [&](float value) {
    const double whole = std::rint(value);
    const double rounding = std::min(kRounding * std::max(whole, std::abs(intercept)), kMostRounding);
    return whole >= 0 && whole <= UINT16_MAX && std::abs(value - whole) <= quantisation + rounding;
  });
}

Array rounded_to_labels(const Array& values) {
  const std::span floats = values.elements<float>();
  Array labels(std::rint(std::ranges::max(floats)) <= UINT8_MAX ? uint8 : uint16, values.shape());
  visit_element_type(labels.type(), [&]<class T>(T) {
    std::ranges::transform(floats, labels.elements<T>().begin(),
                           [](float value) { return static_cast<T>(std::lrint(value)); });
  });
  return labels;
}

/// A slope of 0 or NaN means that the stored values are the true ones.
Array rescaled(Array stored, double slope, double intercept) {
  if (!std::isfinite(intercept)) intercept = 0;
  if (slope == 0 || !std::isfinite(slope) || (slope == 1 && intercept == 0)) return stored;
  Array values(float32, stored.shape());
  const std::span out = values.elements<float>();
  read_elements(stored.bytes().data(), stored.type(),
                static_cast<std::ptrdiff_t>(element_size(stored.type())), std::ssize(out), out.data());
  for (float& value : out) value = static_cast<float>(slope * value + intercept);
  const bool labels = slope != std::rint(slope) && stored.shape().size() <= 3 &&
                      are_scaled_labels(out, is_floating(stored.type()) ? 0 : std::abs(slope), intercept);
  if (labels) return rounded_to_labels(values);
  return values;
}

Bytes nifti_header_for(const Array& voxels, const VolumeGeometry& geometry) {
  // Four zeros after the header say that there are no extensions.
  Bytes bytes(kNifti1.size + 4);
  const auto set = [&](NiftiField field, std::size_t index, auto value) {
    visit_element_type(field.type, [&]<class T>(T) {
      const auto element = static_cast<T>(value);
      std::memcpy(&bytes[field.offset + index * sizeof(T)], &element, sizeof(T));
    });
  };
  const std::vector<std::int64_t>& shape = voxels.shape();
  require(shape.size() >= 2 && shape.size() <= 4 && std::ranges::max(shape) <= INT16_MAX,
          "NIfTI holds 2 to 4 axes of at most {} elements", INT16_MAX);
  set({0, int32}, 0, kNifti1.size);
  std::ranges::copy(std::as_bytes(std::span(kNifti1.magic)), &bytes[kNifti1.magic_offset]);
  set(kNifti1.dim, 0, shape.size());
  set(kNifti1.pixdim, 0, geometry.qform.back());
  for (std::size_t axis = 1; axis < 8; ++axis) {
    set(kNifti1.dim, axis, axis <= shape.size() ? shape[shape.size() - axis] : 1);
    set(kNifti1.pixdim, axis, axis <= 3 ? geometry.spacing[3 - axis] : 1);
  }
  set(kNifti1.datatype, 0,
      std::ranges::find(kNiftiTypes, voxels.type(), &std::pair<int, ElementType>::second)->first);
  set(kNifti1.bitpix, 0, 8 * element_size(voxels.type()));
  set(kNifti1.vox_offset, 0, bytes.size());
  set(kNifti1.scl_slope, 0, 1);
  set(kNifti1.xyzt_units, 0, geometry.units);
  set(kNifti1.qform_code, 0, geometry.qform_code);
  set(kNifti1.qform_code, 1, geometry.sform_code);
  for (std::size_t i = 0; i < 6; ++i) set(kNifti1.quatern_b, i, geometry.qform[i]);
  for (std::size_t i = 0; i < geometry.affine.size(); ++i) set(kNifti1.srow_x, i, geometry.affine[i]);
  return bytes;
}

}  // namespace

bool is_nifti_name(const std::filesystem::path& path) {
  const std::string name = lowercase(path.filename().string());
  return name.ends_with(".nii") || name.ends_with(".nii.gz");
}

std::filesystem::path with_extension(std::filesystem::path path, const std::filesystem::path& extension) {
  const std::string name = lowercase(path.filename().string());
  if (name.ends_with(".nii.gz") || name.ends_with(".pcd.bin")) path.replace_extension();
  return path.replace_extension(extension);
}

Volume decode_nifti(std::FILE* file, ShapeCheck check) {
  constexpr int kGzipsFirstByte = 0x1F;
  const bool packed = std::ungetc(std::fgetc(file), file) == kGzipsFirstByte;
  ByteStream stream(file, packed ? ByteStream::Packing::gzip : ByteStream::Packing::none);
  const NiftiHeader header(stream);
  const std::int64_t code = header.whole(&NiftiVersion::datatype);
  const auto type = std::ranges::find(kNiftiTypes, code, &std::pair<int, ElementType>::first);
  require(type != kNiftiTypes.end(),
          "its data type has the code {}, and it must hold one real number for each voxel", code);
  const std::vector<std::int64_t> shape = nifti_shape(header);
  const std::int64_t size = checked_byte_count(type->second, shape);
  if (check != nullptr) check(type->second, shape);
  stream.skip(std::max<std::int64_t>(header.whole(&NiftiVersion::vox_offset) - header.size(), 4));
  stream.require_left(size);
  Array voxels(type->second, shape);
  stream.read(voxels.bytes());
  stream.finish();
  if (header.swapped()) swap_bytes(voxels.bytes(), element_size(voxels.type()));
  return {rescaled(std::move(voxels), header(&NiftiVersion::scl_slope), header(&NiftiVersion::scl_slope, 1)),
          nifti_geometry(header)};
}

Volume read_nifti(const std::filesystem::path& path, ShapeCheck check) {
  const OpenFile file = open_file(path);
  return naming_file(path, [&] { return decode_nifti(file.get(), check); });
}

Bytes encode_volume(const std::filesystem::path& path, const Array& voxels, const VolumeGeometry& geometry) {
  return naming_file(path, [&] {
    require(is_nifti_name(path), "the name must end in .nii or .nii.gz");
    Bytes bytes = nifti_header_for(voxels, geometry);
    append(bytes, voxels.bytes());
    return is_nifti_name(path.stem()) ? gzip(bytes) : bytes;
  });
}

}  // namespace io

Volume read_volume(const std::filesystem::path& path) { return io::read_nifti(path, nullptr); }

void write_volume(const std::filesystem::path& path, const Array& voxels, const VolumeGeometry& geometry) {
  write_file(path, io::encode_volume(path, voxels, geometry));
}

}  // namespace mendfield
