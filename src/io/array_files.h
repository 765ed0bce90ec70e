// The formats that hold arrays of any shape: NIfTI, NPY and NPZ.
#pragma once

#include <string>

#include "core/file.h"
#include "mendfield/volume.h"

namespace mendfield::io {

/// Whether the name ends in .nii or .nii.gz, in any letter case.
bool is_nifti_name(const std::filesystem::path& path);
bool is_npz_name(const std::filesystem::path& path);

/// As `replace_extension`, for which ".nii.gz" and ".pcd.bin" are each one extension.
std::filesystem::path with_extension(std::filesystem::path path, const std::filesystem::path& extension);

/// What `write_volume` would write.
Bytes encode_volume(const std::filesystem::path& path, const Array& voxels, const VolumeGeometry& geometry);

/// Throws InvalidInput if an array is not worth loading. Null lets any through that is within the limits.
using ShapeCheck = void (*)(ElementType type, std::span<const std::int64_t> shape);

Array read_npy(const std::filesystem::path& path, ShapeCheck check);
/// Reads only the header.
std::vector<std::int64_t> read_npy_shape(const std::filesystem::path& path);

/// The array named `key`. Without a key, the only array or else the first of `usual_keys` that is there.
Array read_npz(const std::filesystem::path& path, const std::string& key,
               std::span<const std::string_view> usual_keys, ShapeCheck check);

Volume read_nifti(const std::filesystem::path& path, ShapeCheck check);

/// A decoder as in codecs.h.
Volume decode_nifti(std::FILE* file, ShapeCheck check = nullptr);

}  // namespace mendfield::io
