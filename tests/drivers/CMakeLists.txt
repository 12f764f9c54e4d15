lockstep_add_test(hidden_gfx803 SOURCES hidden_test.cpp LIBRARIES lockstep_core LABELS host)

if(NOT LOCKSTEP_SIM_CLANG OR NOT LOCKSTEP_BITCODE)
    lockstep_skip(gfx803 "clang and rocm-device-libs")
    return()
endif()
find_package(OpenCL REQUIRED)

# add_simulated_test(NAME DEVICE PROGRAM [ARGUMENT...] [OPTION...]) runs a program of this build under lockstep-sim, as
# the chip that the variable `chip` names. Lockstep's own kernels may not give a warning. The options are lockstep_register's.
set(chip gfx803)
function(add_simulated_test name device program)
    lockstep_register(${chip}_${name} COMMAND lockstep-sim --chip ${chip} --strict $<TARGET_FILE:${program}> ${ARGN}
        LABELS ${chip}
        ENVIRONMENT LOCKSTEP_DEVICE=${device} LOCKSTEP_TEST_SCALE=0.1
            LOCKSTEP_PROVE=0 LOCKSTEP_CACHE_LIMIT=0 LOCKSTEP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
endfunction()

add_executable(test_drivers opencl_support.cpp opencl_test.cpp)
target_compile_definitions(test_drivers PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(test_drivers PRIVATE lockstep_test_main lockstep OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_simulated_test(drivers ocl:0 test_drivers)

lockstep_add_test(gfx803_launcher SOURCES launcher_test.cpp LIBRARIES lockstep_sandbox lockstep_tools lockstep LABELS gfx803)
add_dependencies(test_gfx803_launcher lockstep-sim test_drivers train_network)
target_compile_definitions(test_gfx803_launcher PRIVATE LOCKSTEP_HAS_HIP=$<TARGET_EXISTS:lockstep-hip-amd>
    LOCKSTEP_HIP_FLAGS="-idirafter ${HIP_INCLUDE_DIR} -Wl,${HIP_AMD_LIBRARY}")

set(backends ocl)
set(small ${PROJECT_SOURCE_DIR}/workloads/small.txt)
if(TARGET lockstep-hip-amd)
    list(APPEND backends hip)
    target_sources(test_drivers PRIVATE hip_test.cpp)
    target_compile_definitions(test_drivers PRIVATE __HIP_PLATFORM_AMD__)
    target_include_directories(test_drivers SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
    target_link_libraries(test_drivers PRIVATE ${HIP_AMD_LIBRARY})
    # It judges each output against the reference too.
    add_simulated_test(parity ocl:0 lockstep_command parity ${small} --exact --device ocl:0 --device hip:0
        COST 90 EXTRA LABELS slice)
    add_simulated_test(operations_parity ocl:0 lockstep_command parity ${PROJECT_SOURCE_DIR}/workloads/operations.txt
        --exact --device ocl:0 --device hip:0 COST 80 EXTRA LABELS slice)
    add_simulated_test(hip_tensor hip:0 test_tensor COST 50 EXTRA LABELS slow)
    add_simulated_test(hip_solvers hip:0 test_solvers --test-case=random* COST 50 EXTRA LABELS slow)
else()
    lockstep_skip(gfx803_hip "HIP for AMD")
endif()

foreach(backend IN LISTS backends)
    add_simulated_test(${backend}_conformance ${backend}:0 test_conformance)
    add_simulated_test(${backend}_mismatch ${backend}:0 test_mismatch)
    add_simulated_test(${backend}_runtime ${backend}:0 test_runtime)
    add_profile_test(gfx803_${backend}_profile ${backend}:0 $<TARGET_FILE:lockstep-sim>)
endforeach()
add_simulated_test(ocl_solvers ocl:0 test_solvers --test-case=random* COST 50)

set(chip gfx908)
foreach(backend IN LISTS backends)
    add_simulated_test(${backend}_conformance ${backend}:0 test_conformance)
    add_simulated_test(${backend}_mismatch ${backend}:0 test_mismatch)
endforeach()
add_simulated_test(ocl_matrix_quick ocl:0 test_solvers "--test-case=matrix units: a first *")
add_simulated_test(ocl_epilogue ocl:0 test_tensor "--test-case=a product takes in a chain*")
add_simulated_test(ocl_matrix ocl:0 test_solvers --test-suite=matrix COST 90 EXTRA LABELS emulated)
if(TARGET lockstep-hip-amd)
    add_simulated_test(mfma_parity ocl:0 lockstep_command parity ${PROJECT_SOURCE_DIR}/tests/solvers/mfma_problems.txt
        --exact --device ocl:0 --device hip:0 COST 40 EXTRA LABELS slice)
    foreach(workload small operations)
        add_simulated_test(${workload}_parity ocl:0 lockstep_command parity ${PROJECT_SOURCE_DIR}/workloads/${workload}.txt
            --exact --device ocl:0 --device hip:0 COST 90 EXTRA LABELS slow)
    endforeach()
endif()
