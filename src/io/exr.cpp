#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <fmt/format.h>

#include "io/codecs.h"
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
  std::uint64_t tellg() override { return std::ftell(file_); }
  void seekg(std::uint64_t position) override { std::fseek(file_, static_cast<long>(position), SEEK_SET); }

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

/// The header alone: opening the whole file already allocates by its size.
Imf::Header read_header(Reader& reader) {
  std::array<int, 2> magic_and_version{};
  reader.read(reinterpret_cast<char*>(magic_and_version.data()), sizeof magic_and_version);
  Imf::Header header;
  header.readFrom(reader, magic_and_version[1]);
  reader.seekg(0);
  return header;
}

/// A renderer's depth pass if there is one, such as "Z" or "ViewLayer.Depth.Z"; otherwise the picture.
Names choose_channels(const Imf::ChannelList& channels) {
  Names all;
  for (auto channel = channels.begin(); channel != channels.end(); ++channel)
    all.emplace_back(channel.name());
  if (all.size() == 1) return all;
  for (const std::string& name : all) {
    if (name == "Z" || name == "depth" || name.ends_with("Depth.Z") || name.ends_with("depth.Z"))
      return {name};
  }
  const auto has = [&](const std::string& name) { return channels.findChannel(name) != nullptr; };
  for (const Names& set : std::array<Names, 4>{{{"R", "G", "B", "A"}, {"R", "G", "B"}, {"Y", "A"}, {"Y"}}}) {
    if (std::ranges::all_of(set, has)) return set;
  }
  refuse("the EXR has the channels {}, and none is known as depth (Z), grey (Y) or RGB",
         fmt::join(all, ", "));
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

ImageFile decode_exr(std::FILE* file) try {
  Reader reader(file);
  const Imf::Header header = read_header(reader);
  const Imath::Box2i& window = header.dataWindow();
  const Names names = choose_channels(header.channels());
  const bool whole = header.channels()[names[0]].type == Imf::UINT;
  ImageFile image{Array(whole ? ElementType::uint32 : ElementType::float32,
                        image_shape(std::int64_t{window.max.y} - window.min.y + 1,
                                    std::int64_t{window.max.x} - window.min.x + 1, std::ssize(names)))};
  Imf::InputFile input(reader);
  input.setFrameBuffer(slices_of(image.pixels, names, window));
  input.readPixels(window.min.y, window.max.y);
  return image;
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
