# The conformance suite and the solvers' tests on each driver of scripts/on-driver. A driver's name is the label of its
# whole run, and `slice` that of the few seeded problems that CI has time for.

# add_driver_test(DRIVER NAME LABEL COMMAND... [OPTION...]), where the options are lockstep_register's.
function(add_driver_test driver name label)
    lockstep_register(${driver}.${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/on-driver ${driver} ${ARGN}
        EXTRA LABELS ${label} ENVIRONMENT LOCKSTEP_DEVICE=ocl:0)
endfunction()

set(conformance $<TARGET_FILE:test_conformance>)
set(solvers $<TARGET_FILE:test_solvers>)
set(check_run ${CMAKE_CURRENT_SOURCE_DIR}/check_run.sh $<TARGET_FILE:lockstep_command>)

set(operations ${PROJECT_SOURCE_DIR}/workloads/operations.txt)

# llvmpipe has no f64.
set(small ${PROJECT_SOURCE_DIR}/workloads/small.txt)
set(small_without_f64 ${CMAKE_CURRENT_BINARY_DIR}/small_without_f64.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${small})
file(READ ${small} lines)
string(REGEX REPLACE "[^\n]*f64[^\n]*" "" lines "${lines}")
file(WRITE ${small_without_f64} "${lines}")

foreach(driver pocl pocl-current intel mesa22 mesa25 mesa-current)
    set(suites ${solver_suites})
    list(REMOVE_ITEM suites tensor_cores)
    if(driver MATCHES mesa)
        # It is about a thousand times slower than a card, and the CPU solvers do not take it.
        list(REMOVE_ITEM suites large_cases cpu)
        set(scale 0.5)
        add_driver_test(${driver} small ${driver} ${check_run} .* ${small_without_f64})
        add_driver_test(${driver} small_as_cpu ${driver} ${check_run} .* ${small_without_f64}
            ENVIRONMENT RUSTICL_DEVICE_TYPE=cpu)
    else()
        set(scale 1)
        add_driver_test(${driver} small ${driver} ${check_run} .* ${small})
    endif()

    add_driver_test(${driver} operations ${driver} ${check_run} .* ${operations})
    add_driver_test(${driver} tensor ${driver} $<TARGET_FILE:test_tensor>)
    add_driver_test(${driver} conformance "${driver};slice" ${conformance})
    add_driver_test(${driver} mismatch "${driver};slice" $<TARGET_FILE:test_mismatch>)
    add_driver_test(${driver} runtime ${driver} $<TARGET_FILE:test_runtime>)
    add_driver_test(${driver} queue "${driver};slice" $<TARGET_FILE:test_queue> --test-case-exclude=PoCL*
        ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:lockstep_quirks>)
    foreach(suite IN LISTS suites)
        set(environment LOCKSTEP_TEST_SCALE=${scale})
        if(suite IN_LIST quick_build_suites)
            list(APPEND environment LOCKSTEP_TEST_QUICK_BUILDS=1)
        endif()
        add_driver_test(${driver} solvers_${suite} ${driver} ${solvers} --test-suite=${suite} ENVIRONMENT ${environment})
    endforeach()
endforeach()

# add_slice(DRIVER SHARD SUITES) runs one shard of the random cases. The system's PoCL has had them all in scripts/test.
function(add_slice driver shard suites)
    add_driver_test(${driver} solvers_slice slice ${solvers} --test-suite=${suites} --test-case=random*
        ENVIRONMENT LOCKSTEP_TEST_SHARD=${shard} LOCKSTEP_TEST_QUICK_BUILDS=1 COST 40)
endfunction()
add_slice(mesa25 0/7 gemm,convolution,shapes,tensor)
add_slice(mesa22 1/21 gemm,convolution,tensor)
add_slice(mesa-current 2/21 gemm,convolution,tensor)
add_slice(pocl-current 3/21 gemm,convolution,tensor)
add_slice(intel 4/21 gemm,convolution,tensor)
foreach(driver mesa22 mesa25 mesa-current)
    add_driver_test(${driver} tensor_slice slice $<TARGET_FILE:test_tensor> --source-file=*/functions_test.cpp,*/map_test.cpp)
endforeach()
add_driver_test(pocl-current solvers_cpu_slice slice ${solvers} "--test-case=*bands*every size"
    ENVIRONMENT LOCKSTEP_TEST_SCALE=0.03)

add_driver_test(mesa25 resnet50 resnet50
    ${check_run} "tiled[.][a-z0-9]+" ${PROJECT_SOURCE_DIR}/workloads/resnet50.txt --batch 1)
