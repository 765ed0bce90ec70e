# The libraries behind mendfield::io. The installed package includes this file too.
mendfield_need(JPEG APT libjpeg-dev CONDA libjpeg-turbo BREW jpeg-turbo)
mendfield_need(OpenEXR VERSION 3.1 APT libopenexr-dev CONDA openexr BREW openexr)
mendfield_need(PNG VERSION 1.6.31 APT libpng-dev CONDA libpng BREW libpng)
mendfield_need(TIFF VERSION 4.5 APT libtiff-dev CONDA libtiff BREW libtiff)
mendfield_need(ZLIB APT zlib1g-dev CONDA zlib BREW zlib)
mendfield_need_library(tinyxml2 HEADER tinyxml2.h APT libtinyxml2-dev CONDA tinyxml2 BREW tinyxml2)
mendfield_need_library(utf8proc HEADER utf8proc.h APT libutf8proc-dev CONDA libutf8proc BREW utf8proc)
mendfield_need_library(yaml HEADER yaml.h APT libyaml-dev CONDA yaml BREW libyaml)
mendfield_need_library(zip HEADER zip.h APT libzip-dev CONDA libzip BREW libzip)

# A static libzip must come before the zlib that it calls.
set(mendfield_codecs mendfield::zip JPEG::JPEG OpenEXR::OpenEXR PNG::PNG TIFF::TIFF ZLIB::ZLIB
  mendfield::tinyxml2 mendfield::utf8proc mendfield::yaml)
