include(${PROJECT_SOURCE_DIR}/cmake/SQLite.cmake)
find_package(nlohmann_json 3 REQUIRED)

add_library(lockstep_runtime OBJECT
    aliasing.cpp
    buffer.cpp
    cache.cpp
    check.cpp
    code.cpp
    control.cpp
    default_device.cpp
    devices.cpp
    engine.cpp
    event.cpp
    fault.cpp
    fusion/endings.cpp
    fusion/fused_calls.cpp
    fusion/layouts.cpp
    fusion/loop_nest.cpp
    fusion/maps.cpp
    fusion/products.cpp
    fusion/repetitions.cpp
    fusion/schedule.cpp
    fusion/sets.cpp
    fusion/statements.cpp
    fusion/vector_products.cpp
    graph.cpp
    guard.cpp
    handle.cpp
    helper/channel.cpp
    helper/connection.cpp
    helper/helper.cpp
    helper/remote.cpp
    hidden_gfx803.cpp
    hip.cpp
    kernel.cpp
    lifetimes.cpp
    opencl.cpp
    plan_cache.cpp
    pointer_arrays.cpp
    problem.cpp
    profile.cpp
    prover.cpp
    recording.cpp
    selector.cpp
    settings.cpp
    slow_notice.cpp
    store/database.cpp
    store/environment.cpp
    store/format.cpp
    store/lock_wait.cpp
    store/records.cpp
    store/store.cpp
    testbed.cpp
    tuner.cpp
    tunings.cpp
    version.cpp
)
lockstep_expose_folder(lockstep_runtime)
target_compile_definitions(lockstep_runtime PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(lockstep_runtime
    PUBLIC lockstep_backend lockstep_catalogue
    PRIVATE lockstep_hip lockstep_kernels lockstep_ocl nlohmann_json::nlohmann_json SQLite3::SQLite3)

set(parts lockstep_runtime lockstep_backend lockstep_catalogue lockstep_hip lockstep_kernels lockstep_ocl lockstep_solvers)

add_library(lockstep SHARED)
add_library(lockstep::lockstep ALIAS lockstep)
target_link_libraries(lockstep PUBLIC $<BUILD_INTERFACE:lockstep_headers> PRIVATE ${parts})
target_compile_features(lockstep PUBLIC cxx_std_20)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(lockstep PRIVATE LINKER:--version-script,${exports})
set_target_properties(lockstep PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})

# The same code with its internals in reach, for tests.
add_library(lockstep_core STATIC EXCLUDE_FROM_ALL)
target_link_libraries(lockstep_core PUBLIC ${parts})

# It has the backends and no solver, and lies beside the library.
add_executable(lockstep-helper
    default_device.cpp devices.cpp helper/channel.cpp helper/main.cpp helper/server.cpp hidden_gfx803.cpp)
target_compile_definitions(lockstep-helper PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_include_directories(lockstep-helper PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/view)
target_link_libraries(lockstep-helper PRIVATE lockstep_backend lockstep_hip lockstep_ocl)
set_target_properties(lockstep-helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_dependencies(lockstep lockstep-helper lockstep_hip_platforms)
add_dependencies(lockstep_core lockstep-helper lockstep_hip_platforms)
