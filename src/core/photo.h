// A grey, RGB or RGBA image of any element type, read as values from 0 to 255.
#pragma once

#include <string_view>

#include "mendfield/image.h"

namespace mendfield::inline core {

/// The value of white: 255 for 8 bits, 65535 for 16, and otherwise the first of 1, 255 and 65535 that the
/// finite values fit, with room for noise.
double white_of(const ImageView& image);

class Photo {
 public:
  Photo() = default;
  /// Its white is as `white_of` gives, but for a few highlights, and for fewer than 16 bits in 16.
  /// Throws InvalidInput unless `view` is a photo. A view that is not given makes an absent photo.
  Photo(std::string_view name, const ImageView& view);
  /// A photo whose values are known to be finite, and whose white is known. It may be in GPU memory.
  static Photo of_levels(const ImageView& view, double white = 255) {
    Photo photo;
    photo.white_ = white;
    photo.view_ = view;
    return photo;
  }

  [[nodiscard]] bool given() const { return view_.given(); }
  [[nodiscard]] const ImageView& view() const { return view_; }
  [[nodiscard]] int height() const { return view_.height; }
  [[nodiscard]] int width() const { return view_.width; }
  [[nodiscard]] double white() const { return white_; }

  /// Row y of red (0), green (1) or blue (2). They are equal in a grey photo.
  void read_row(int y, int channel, float* out) const;
  /// Luma by ITU-R BT.601.
  [[nodiscard]] Image<float> grey() const;

 private:
  ImageView view_;
  double white_ = 255;
};

}  // namespace mendfield::inline core
