find_package(OpenCL REQUIRED)
find_package(Boost REQUIRED CONFIG)

# The OpenCL layer that quirks.hpp describes.
add_library(lockstep_quirks MODULE arguments.cpp commands.cpp descriptions.cpp layer.cpp)
target_compile_definitions(lockstep_quirks PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_include_directories(lockstep_quirks SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_include_directories(lockstep_quirks PRIVATE $<TARGET_PROPERTY:lockstep_backend,INTERFACE_INCLUDE_DIRECTORIES>)

# lockstep_use_quirks(NAME) runs a test of lockstep_add_test under the layer. Its cases then set LOCKSTEP_QUIRKS.
function(lockstep_use_quirks name)
    add_dependencies(test_${name} lockstep_quirks)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:lockstep_quirks>)
endfunction()

lockstep_add_test(quirks SOURCES layer_test.cpp LIBRARIES OpenCL::OpenCL Boost::headers LABELS host)
target_compile_definitions(test_quirks PRIVATE CL_TARGET_OPENCL_VERSION=120 BOOST_COMPUTE_MAX_CL_VERSION=120)
lockstep_use_quirks(quirks)

lockstep_add_test(queue SOURCES queue_test.cpp LIBRARIES lockstep_core OpenCL::OpenCL Boost::headers LABELS host threads)
target_compile_definitions(test_queue PRIVATE CL_TARGET_OPENCL_VERSION=120 BOOST_COMPUTE_MAX_CL_VERSION=120)
lockstep_use_quirks(queue)
