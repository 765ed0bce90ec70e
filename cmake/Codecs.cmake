# The libraries behind mendfield::io. The installed package includes this file too.
find_package(JPEG REQUIRED)
find_package(OpenEXR 3.1 REQUIRED)
find_package(PNG 1.6.31 REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET GLOBAL libexif)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
