# Sourced by the scripts that build in build/test, so that they all share that one build.
source .venv/bin/activate
export PIP_DISABLE_PIP_VERSION_CHECK=1
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CTEST_PARALLEL_LEVEL=$CMAKE_BUILD_PARALLEL_LEVEL

# With paths relative to the checkout, a copy of it elsewhere compiles from the cache.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=$PWD/build/ccache CCACHE_BASEDIR=$PWD

test_build=(
  --no-build-isolation --no-deps
  --config-settings build-dir=build/test
  --config-settings cmake.define.MENDFIELD_BENCHMARKS=ON
  --config-settings cmake.define.MENDFIELD_TESTS=ON
)
