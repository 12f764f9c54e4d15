add_subdirectory(fixtures)

add_library(lockstep_objects_support OBJECT support.cpp)
target_include_directories(lockstep_objects_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lockstep_objects_support PUBLIC lockstep_test_main lockstep_backend)
add_dependencies(lockstep_objects_support lockstep_fixtures)

find_program(LOCKSTEP_READELF NAMES llvm-readelf-19 llvm-readelf)
find_library(LOCKSTEP_ROCRAND librocrand.so.1)
lockstep_add_test(objects
    SOURCES amdgpu.cpp bundles.cpp fuzz.cpp fuzz_target.cpp ptx.cpp
    LIBRARIES lockstep_objects_support lockstep_backend
    LABELS host)
target_compile_definitions(test_objects PRIVATE LOCKSTEP_READELF="${LOCKSTEP_READELF}" LOCKSTEP_ROCRAND="${LOCKSTEP_ROCRAND}")

lockstep_add_test(mismatch SOURCES mismatch.cpp LIBRARIES lockstep_objects_support lockstep_core)

# scripts/fuzz builds and runs this.
if(LOCKSTEP_SANITIZE MATCHES fuzzer-no-link)
    add_executable(fuzz_objects fuzz_target.cpp)
    target_link_libraries(fuzz_objects PRIVATE lockstep_backend)
    target_link_options(fuzz_objects PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzz_objects lockstep_fixtures)
endif()
