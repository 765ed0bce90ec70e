#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfPartType.h>
#include <ImfVersion.h>
#include <fmt/format.h>

#include "core/platform.h"
#include "io/codecs.h"
#include "io/exr_layers.h"
#include "io/memory_file.h"
#include "io/pixels.h"

namespace mendfield::io {
namespace {

using Names = std::vector<std::string>;

class Reader : public Imf::IStream {
 public:
  explicit Reader(std::FILE* file) : IStream(""), file_(file) {}
  bool read(char* data, int size) override {
    read_exactly(file_, std::as_writable_bytes(std::span(data, size)));
    return true;
  }
  std::uint64_t tellg() override { return platform::tell(file_); }
  void seekg(std::uint64_t position) override { platform::seek(file_, static_cast<std::int64_t>(position)); }

 private:
  std::FILE* file_;
};

class Writer : public Imf::OStream {
 public:
  explicit Writer(MemoryFile& file) : OStream(""), file_(file) {}
  void write(const char* data, int size) override { file_.write(data, size); }
  std::uint64_t tellp() override { return file_.position; }
  void seekp(std::uint64_t position) override { file_.position = position; }

 private:
  MemoryFile& file_;
};

std::vector<std::int64_t> shape_of(const Imath::Box2i& window, std::int64_t channels = 1) {
  return image_shape(std::int64_t{window.max.y} - window.min.y + 1,
                     std::int64_t{window.max.x} - window.min.x + 1, channels);
}

/// The parts' headers alone, with their sizes checked: opening the whole file already allocates by those.
std::vector<Imf::Header> read_headers(std::FILE* file) {
  Reader reader(file);
  std::array<int, 2> magic_and_version{};
  read_exactly(file, std::as_writable_bytes(std::span(magic_and_version)));
  int& version = magic_and_version[1];
  std::vector<Imf::Header> headers;
  do {
    headers.emplace_back().readFrom(reader, version);
    shape_of(headers.back().dataWindow());
    // A zero byte ends the list.
  } while (Imf::isMultiPart(version) && std::ungetc(std::getc(file), file) != 0);
  std::rewind(file);
  return headers;
}

/// Deep parts, which have many samples to a pixel, are left out.
std::vector<ExrChannel> flat_channels(const std::vector<Imf::Header>& headers) {
  std::vector<ExrChannel> channels;
  for (int part = 0; part < std::ssize(headers); ++part) {
    const Imf::Header& header = headers[part];
    if (header.hasType() && Imf::isDeepData(header.type())) continue;
    const std::string part_name = headers.size() > 1 && header.hasName() ? header.name() : "";
    for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
      channels.emplace_back(part, part_name, channel.name());
    }
  }
  require(!channels.empty(), "the EXR has only deep data; flatten it first");
  return channels;
}

/// A render of a region stores only that region, and one with overscan stores more than the picture. This
/// cuts or pads the stored pixels to the picture, which all parts share.
ImageFile in_display_window(Array stored, const Imath::Box2i& data, const Imath::Box2i& display) {
  const ImageView from = stored;
  const auto shape = shape_of(display, from.channels);
  if (shape == stored.shape()) return {std::move(stored)};
  ImageFile image{Array(from.type, shape)};
  image.absent.assign(static_cast<int>(shape[0]), static_cast<int>(shape[1]), 1, 1);
  const int left = std::max(data.min.x, display.min.x);
  const std::int64_t columns = std::int64_t{std::min(data.max.x, display.max.x)} - left + 1;
  for (int y = std::max(data.min.y, display.min.y); columns > 0 && y <= std::min(data.max.y, display.max.y);
       ++y) {
    std::copy_n(element_at(from, y - data.min.y, left - data.min.x), columns * from.pixel_stride,
                row_of(image.pixels, y - display.min.y) + (left - display.min.x) * from.pixel_stride);
    std::fill_n(&image.absent(y - display.min.y, left - display.min.x), columns, 0);
  }
  return image;
}

Imf::FrameBuffer slices_of(const ImageView& view, const Names& names, const Imath::Box2i& window) {
  const auto type = view.type == ElementType::uint32 ? Imf::UINT : Imf::FLOAT;
  Imf::FrameBuffer slices;
  for (int c = 0; c < view.channels; ++c) {
    slices.insert(names[c], Imf::Slice::Make(type, element_at(view, 0, 0, c), window, view.pixel_stride,
                                             view.row_stride));
  }
  return slices;
}

}  // namespace

ImageFile decode_exr(std::FILE* file, Content wanted, const std::string& channel) try {
  const std::vector<Imf::Header> headers = read_headers(file);
  const std::vector<ExrChannel> chosen = choose_channels(flat_channels(headers), wanted, channel);
  Names names;
  for (const ExrChannel& one : chosen) names.push_back(one.stored_name);
  const Imf::Header& header = headers[chosen[0].part];
  const Imath::Box2i& window = header.dataWindow();
  shape_of(header.displayWindow());
  const bool whole = std::ranges::all_of(
      names, [&](const std::string& name) { return header.channels()[name].type == Imf::UINT; });

  Array pixels(whole ? ElementType::uint32 : ElementType::float32, shape_of(window, std::ssize(names)));
  Reader reader(file);
  Imf::MultiPartInputFile parts(reader);
  Imf::InputPart input(parts, chosen[0].part);
  input.setFrameBuffer(slices_of(pixels, names, window));
  input.readPixels(window.min.y, window.max.y);
  return in_display_window(std::move(pixels), window, header.displayWindow());
} catch (const Iex::BaseExc& error) {
  refuse("the EXR is damaged or unsupported: {}", error.what());
}

Bytes encode_exr(const ImageFile& image) {
  const ImageView view = image.pixels;
  Names names = view.channels < 3 ? Names{"Y", "A"} : Names{"R", "G", "B", "A"};
  names.resize(view.channels);
  Imf::Header header(view.width, view.height);
  for (const std::string& name : names) header.channels().insert(name, Imf::Channel(Imf::FLOAT));
  MemoryFile file;
  {  // The table of rows is written when `output` closes.
    Writer writer(file);
    Imf::OutputFile output(writer, header);
    output.setFrameBuffer(slices_of(view, names, header.dataWindow()));
    output.writePixels(view.height);
  }
  return std::move(file.bytes);
}

}  // namespace mendfield::io
