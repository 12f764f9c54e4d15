find_package(OpenCL 1.2 REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_path(CLBLAST_INCLUDE_DIR clblast_c.h REQUIRED)  # The library itself is loaded when it is first used.

add_library(lockstep_ocl OBJECT
    clblast.cpp
    devices.cpp
    diagnosis.cpp
    events.cpp
    flusher.cpp
    handle.cpp
    kernel.cpp
    launch_thread.cpp
    memory.cpp
    module.cpp
    nvidia_ptx.cpp
    pending_arguments.cpp
    queue.cpp
    retired_queues.cpp
    saved_module.cpp
    scalar_block.cpp
    signature.cpp
    slice_copies.cpp
    staging.cpp
    sub_buffers.cpp
    typedefs.cpp
)
lockstep_expose_folder(lockstep_ocl)
target_compile_definitions(lockstep_ocl PRIVATE CL_TARGET_OPENCL_VERSION=120 BOOST_COMPUTE_MAX_CL_VERSION=120)
target_include_directories(lockstep_ocl SYSTEM PRIVATE ${CLBLAST_INCLUDE_DIR})
target_link_libraries(lockstep_ocl PUBLIC lockstep_backend
    PRIVATE OpenCL::OpenCL Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
