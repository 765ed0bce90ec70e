// One decoder and one encoder for each format.
//
// A decoder starts at the file's first byte, checks the limits before it allocates, and throws InvalidInput
// without the file's name. An encoder takes only the types and channels that formats.cpp lists for it.
//
// The C libraries report errors through callbacks that must not return. Ours throw: unwinding through C
// frames works wherever they have unwind tables, which the x86-64 and AArch64 ABIs require.
#pragma once

#include <cstdio>

#include "io/array_files.h"
#include "io/byte_stream.h"
#include "io/formats.h"

namespace mendfield::io {

ImageFile decode_png(std::FILE* file);
ImageFile decode_jpeg(std::FILE* file);
ImageFile decode_tiff(std::FILE* file, std::optional<ByteOrder> order);
Georeference decode_georeference(std::FILE* tiff_file);
ImageFile decode_exr(std::FILE* file, Content wanted, const std::string& channel);
ImageFile decode_netpbm(std::FILE* file, std::optional<ByteOrder> order);
ImageFile decode_pfm(std::FILE* file);
ImageFile decode_npy(std::FILE* file);
/// Unlike `decode_npy`, takes any shape.
Array decode_npy_array(std::FILE* file);
Array decode_npy_stream(ByteSource& file, ShapeCheck check);

Bytes encode_png(const ImageFile& image);
Bytes encode_jpeg(const ImageFile& image);
Bytes encode_tiff(const ImageFile& image);
Bytes encode_exr(const ImageFile& image);
Bytes encode_netpbm(const ImageFile& image);
Bytes encode_pfm(const ImageFile& image);
Bytes encode_npy(const ImageFile& image);

/// The orientation in an EXIF block that starts at its TIFF header, or 1 if there is none.
int exif_orientation(std::span<const std::uint8_t> block);

}  // namespace mendfield::io
