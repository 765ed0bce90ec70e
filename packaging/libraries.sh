# Sourced by scripts/wheel: puts the compiler and every library of a Linux wheel into $prefix, and the licence of
# each into $licenses/NAME/copyright. NAME is that of packaging/vcpkg.json.
#
# conda-forge has a compiler for glibc 2.17, and C libraries that ask for no more. Its C++ libraries need a recent
# libstdc++, so those are built here from Debian's sources and linked statically. Its libtiff, unlike Debian's, does
# without JBIG-KIT, which is under the GPL.

# NAME, and its package in conda-forge.
declare -A from_conda=(
  [cli11]=cli11 [eigen3]=eigen [libdeflate]=libdeflate [libjpeg-turbo]=libjpeg-turbo [liblzma]=liblzma
  [libpng]=libpng [libwebp]=libwebp-base [libyaml]=yaml [nlohmann-json]=nlohmann_json [tiff]=libtiff
  [utf8proc]=libutf8proc [zlib]=zlib [zstd]=zstd
)

# from_source NAME DEBIAN_SOURCE CMAKE_OPTION...
from_source() {
  local name=$1 package=$2 folder=$work/sources/$1
  shift 2
  [[ ! -f $licenses/$name/copyright ]] || return 0
  echo "Building $name"
  rm -rf "$folder"
  mkdir -p "$folder" "$licenses/$name"
  (cd "$folder" && private_apt "$work/apt" deb-src "$(dpkg --print-architecture)" source "$package" &> source.log) ||
    { cat "$folder/source.log" >&2 && return 1; }
  local source=("$folder"/*/CMakeLists.txt)
  source=${source[0]%/*}
  # Debian's patches name a warning that came with GCC 12.
  find "$source" -name '*.cmake' -exec sed --in-place 's/-Wno-error=use-after-free//' {} +
  cmake -S "$source" -B "$folder/build" -G Ninja --log-level=ERROR -Wno-dev --no-warn-unused-cli -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O2 -DNDEBUG -w" -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@" > "$folder/log"
  cmake --build "$folder/build" --target install >> "$folder/log" || { tail -n 30 "$folder/log" >&2 && return 1; }
  cat "$source"/LICENSE* > "$licenses/$name/copyright"
}

# conda unpacks a package's licences into its cache, and notes where.
copy_conda_licenses() {
  local name unpacked
  for name in "${!from_conda[@]}"; do
    unpacked=$(python3 -c 'import json, sys; print(json.load(open(sys.argv[1]))["link"]["source"])' \
      "$prefix/conda-meta/${from_conda[$name]}"-[0-9]*.json)
    mkdir -p "$licenses/$name"
    find "$unpacked/info/licenses" -type f -print0 | sort -z | xargs -0 cat > "$licenses/$name/copyright"
  done
}

if [[ ! -x $prefix/bin/g++ ]]; then
  platform=linux-$(uname -m | sed s/x86_64/64/)
  # GCC 11 and CMake 3.22 are the oldest that mendfield supports, so every wheel tests that it does.
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
    gxx=11 "sysroot_$platform=2.17" ninja eigen=3.4 "libtiff>=4.7" "${from_conda[@]}"
  micromamba remove --yes --quiet --prefix "$prefix" --force lerc
  copy_conda_licenses
fi
# That CMake needs an older zlib than the wheel should have.
[[ -d $work/cmake ]] || micromamba create --yes --quiet --prefix "$work/cmake" --channel conda-forge cmake=3.22
export PATH=$work/cmake/bin:$prefix/bin:$PATH CC=$prefix/bin/gcc CXX=$prefix/bin/g++ CMAKE_PREFIX_PATH=$prefix

from_source fmt fmtlib -DFMT_DOC=OFF -DFMT_TEST=OFF
from_source highway highway -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
cp -r "$work"/sources/highway/highway-*/hwy/contrib "$prefix/include/hwy"  # Its headers; the sorts take minutes.
from_source tbb onetbb -DTBB_{STRICT,TEST}=OFF -DTBBMALLOC_BUILD=OFF -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON
from_source tinyxml2 tinyxml2 -Dtinyxml2_BUILD_TESTING=OFF
# conda-forge's libzip would bring OpenSSL along.
from_source libzip libzip -DENABLE_{BZIP2,GNUTLS,LZMA,MBEDTLS,OPENSSL,ZSTD}=OFF -DBUILD_{DOC,EXAMPLES,REGRESS,TOOLS}=OFF
from_source imath imath
from_source openexr openexr -DOPENEXR_{BUILD_TOOLS,INSTALL_EXAMPLES}=OFF
LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL" from_source lerc lerc -DBUILD_SHARED_LIBS=ON  # For libtiff.
