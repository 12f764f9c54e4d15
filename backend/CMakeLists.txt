find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(lockstep_backend OBJECT
    checks.cpp
    chips/amd.cpp
    chips/arm.cpp
    chips/driver.cpp
    chips/intel.cpp
    chips/nvidia.cpp
    chips/profile.cpp
    chips/tiles.cpp
    digest.cpp
    dump.cpp
    executor.cpp
    fork.cpp
    gpu_access.cpp
    handle.cpp
    installation.cpp
    log.cpp
    misfits.cpp
    plan.cpp
    process.cpp
    programs.cpp
    scalar.cpp
    signature.cpp
)
lockstep_expose_folder(lockstep_backend)
target_link_libraries(lockstep_backend PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(lockstep_backend SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
add_subdirectory(objects)
