# shellcheck shell=bash
# Sourced by the scripts that build into build/.

# Arguments go to CMake. A new folder gets Ninja and a unity build, which takes a third of the time.
configure() {
    [[ -f build/CMakeCache.txt ]] || set -- -G Ninja -DCMAKE_UNITY_BUILD=ON "$@"
    cmake -B build "$@"
}
