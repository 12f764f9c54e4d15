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

lockstep_add_test(queue SOURCES launch_thread_test.cpp queue_test.cpp LIBRARIES lockstep_core OpenCL::OpenCL Boost::headers LABELS host threads)
target_compile_definitions(test_queue PRIVATE CL_TARGET_OPENCL_VERSION=120 BOOST_COMPUTE_MAX_CL_VERSION=120)
lockstep_use_quirks(queue)

# A program looks for the HIP modules in ../lib, so this one has a folder of its own.
set(machine ${CMAKE_CURRENT_BINARY_DIR}/machine)
lockstep_add_test(default_device SOURCES default_device_test.cpp LIBRARIES lockstep_core LABELS host)
set_target_properties(test_default_device PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${machine}/bin)
lockstep_use_quirks(default_device)
set(platforms amd nvidia)
set(architectures gfx803 sm_89)
foreach(platform architecture IN ZIP_LISTS platforms architectures)
    add_library(fake_hip_${platform} MODULE fake_hip_module.cpp)
    target_compile_definitions(fake_hip_${platform} PRIVATE ARCHITECTURE="${architecture}")
    target_include_directories(fake_hip_${platform} PRIVATE $<TARGET_PROPERTY:lockstep_hip,INTERFACE_INCLUDE_DIRECTORIES>)
    set_target_properties(fake_hip_${platform} PROPERTIES
        OUTPUT_NAME lockstep-hip-${platform} LIBRARY_OUTPUT_DIRECTORY ${machine}/lib)
    add_dependencies(test_default_device fake_hip_${platform})
endforeach()

# The first passes for ROCm's by its name. The second needs the first, and is not told where it is.
add_library(amdocl_empty SHARED empty_driver.cpp)
add_library(needy_driver MODULE empty_driver.cpp)
target_link_libraries(needy_driver PRIVATE amdocl_empty)
target_link_options(needy_driver PRIVATE LINKER:--no-as-needed)
set_target_properties(amdocl_empty needy_driver PROPERTIES SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${machine}/drivers)
lockstep_add_test(diagnosis SOURCES diagnosis_test.cpp LIBRARIES lockstep_core LABELS host)
add_dependencies(test_diagnosis needy_driver lockstep_command)
target_compile_definitions(test_diagnosis PRIVATE COMMAND="$<TARGET_FILE:lockstep_command>"
    EMPTY_DRIVER="$<TARGET_FILE:amdocl_empty>" NEEDY_DRIVER="$<TARGET_FILE:needy_driver>")
