add_library(lockstep_random_problems STATIC random_problems.cpp)
target_include_directories(lockstep_random_problems PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lockstep_random_problems PUBLIC lockstep_ops)

add_library(lockstep_test_solvers STATIC support.cpp)
target_link_libraries(lockstep_test_solvers PUBLIC lockstep_random_problems lockstep lockstep_test_main)

# Nearly all of their time goes to compiling kernels, on one core. So each suite is a test, the longest first.
add_executable(test_solvers cases_test.cpp cpu_test.cpp dot_test.cpp matrix_attention_test.cpp matrix_grouped_test.cpp
    matrix_test.cpp numerics_test.cpp random_test.cpp shapes_test.cpp surface_test.cpp tensor_cores_test.cpp workspace_test.cpp)
target_link_libraries(test_solvers PRIVATE lockstep_test_main lockstep_test_solvers)
set(suites gemm cpu shapes cases convolution configs numerics surface tensor tensor_cores)
set(slow_suites large_cases long_sums)
set(quick_build_suites cases convolution gemm numerics surface)  # Their problems are all small: see support.cpp.
set(cost 100)
foreach(suite IN LISTS suites)
    lockstep_register(solvers_${suite} COMMAND test_solvers --test-suite=${suite} COST ${cost})
    math(EXPR cost "${cost} - 10")
endforeach()
foreach(suite IN LISTS slow_suites)
    lockstep_register(solvers_${suite} COMMAND test_solvers --test-suite=${suite} COST 100 EXTRA LABELS slow)
endforeach()
foreach(suite IN LISTS quick_build_suites)
    set_tests_properties(solvers_${suite} PROPERTIES ENVIRONMENT LOCKSTEP_TEST_QUICK_BUILDS=1)
endforeach()
set(solver_suites ${suites} ${slow_suites} PARENT_SCOPE)
set(quick_build_suites ${quick_build_suites} PARENT_SCOPE)

# It fails, and names them, if there are cases in none of those suites.
string(JOIN , registered ${suites} ${slow_suites} dot matrix)
add_test(NAME solvers_all_registered COMMAND test_solvers --list-test-cases --test-suite-exclude=${registered})
set_tests_properties(solvers_all_registered PROPERTIES PASS_REGULAR_EXPRESSION "passing the current filters: 0\n")

# On PoCL, the CPU kernels as a compiler other than Clang sees them.
lockstep_register(solvers_cpu_plain_opencl_c COMMAND test_solvers --test-suite=cpu --test-case=convolutions*
    ENVIRONMENT POCL_EXTRA_BUILD_FLAGS=-DPLAIN_OPENCL_C LOCKSTEP_TEST_SCALE=0.15)

# With far more of PoCL's threads than cores, groups take over each other's shares.
lockstep_register(solvers_cpu_many_threads COMMAND test_solvers --test-suite=cpu "--test-case=*in small blocks"
    ENVIRONMENT POCL_MAX_PTHREAD_COUNT=19 LOCKSTEP_TEST_SCALE=0.3)

# The CPU's own dot products, and then those that it may lack.
lockstep_register(solvers_dot COMMAND test_solvers --test-suite=dot COST 30 ENVIRONMENT LOCKSTEP_PROVE=1)
foreach(set amx_bf16 avx512_vnni)
    lockstep_register(solvers_${set}_quick COMMAND test_solvers "--test-case=dot products: each transpose*"
        ENVIRONMENT LOCKSTEP_EMULATE=${set})
endforeach()
foreach(set amx_bf16 amx_int8 avx512_bf16 avx512_vnni avx512bw avx_vnni avx2)
    lockstep_register(solvers_${set}_dot COMMAND test_solvers --test-suite=dot
        ENVIRONMENT LOCKSTEP_EMULATE=${set} EXTRA LABELS emulated)
endforeach()

# Each set of matrix instructions, emulated: the family's own cases, and a share of every solver's.
set(matrix_sets sm_80 sm_90 gfx908 gfx90a gfx942 gfx11 gfx12 xe_hpg xe_hpc)
function(add_emulated_test set name)
    lockstep_register(solvers_${set}_${name} COMMAND test_solvers ${ARGN}
        ENVIRONMENT LOCKSTEP_EMULATE=${set} LOCKSTEP_TEST_QUICK_BUILDS=1 LOCKSTEP_TEST_SCALE=0.3)
endfunction()
foreach(set IN LISTS matrix_sets)
    add_emulated_test(${set} matrix --test-suite=matrix EXTRA LABELS emulated)
endforeach()
foreach(set sm_80 gfx942)
    add_emulated_test(${set} all --test-suite=gemm,convolution,surface EXTRA LABELS emulated)
endforeach()
add_emulated_test(sm_80 tf32 --test-case=TF32* EXTRA LABELS emulated)
foreach(set sm_80 gfx12)
    add_emulated_test(${set} quick "--test-case=matrix units: a first *")
endforeach()
add_emulated_test(sm_80 groups "--test-case=matrix units: small groups? briefly")
lockstep_register(solvers_matrix_layouts COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/matrix_layouts.py
    ${CMAKE_CXX_COMPILER} ${CMAKE_CURRENT_BINARY_DIR}/tinygrad EXTRA LABELS emulated)

lockstep_add_test(features SOURCES matrix_choices_test.cpp probes_test.cpp support_table_test.cpp
    LIBRARIES lockstep_random_problems lockstep_ops lockstep_core LABELS host)
target_compile_definitions(test_features PRIVATE SUPPORT_PAGE="${PROJECT_SOURCE_DIR}/docs/support.md")

add_executable(test_oclgrind oclgrind_test.cpp)
target_link_libraries(test_oclgrind PRIVATE lockstep_test_main lockstep_test_solvers)
find_program(OCLGRIND_PROGRAM oclgrind)
if(NOT OCLGRIND_PROGRAM)
    lockstep_skip(solvers_oclgrind Oclgrind)
    return()
endif()

function(add_oclgrind_test name checks defines cases)
    add_test(NAME solvers_${name} COMMAND ${OCLGRIND_PROGRAM} ${checks} --num-threads 1 --max-errors 5
        --build-options "-w ${defines}"
        $<TARGET_FILE:test_oclgrind> --test-case=${cases})
    set_tests_properties(solvers_${name} PROPERTIES ENVIRONMENT LOCKSTEP_DEVICE=ocl:0 ${ARGN})
endfunction()

# Oclgrind exits with 0 whatever it finds, but each of its reports names a kernel.
set(report "Kernel: ")
add_oclgrind_test(oclgrind "--data-races;--uninitialized" "" "*;--test-suite-exclude=matrix"
    COST 50 FAIL_REGULAR_EXPRESSION "${report}|OCLGRIND FATAL")
foreach(loop PIPELINED STAGED)  # The contraction's main loops for other chips.
    add_oclgrind_test(oclgrind_${loop} "--data-races;--uninitialized" -D${loop} groups*
        FAIL_REGULAR_EXPRESSION "${report}|OCLGRIND FATAL")
endforeach()
foreach(set sm_80 gfx942 gfx11 gfx12 xe_hpg)  # One for each header.
    lockstep_register(solvers_${set}_oclgrind COMMAND ${OCLGRIND_PROGRAM} --data-races --uninitialized --num-threads 1
        --max-errors 5 --local-mem-size 65536 --build-options -w $<TARGET_FILE:test_oclgrind> --test-suite=matrix
        ENVIRONMENT LOCKSTEP_DEVICE=ocl:0 LOCKSTEP_EMULATE=${set} EXTRA LABELS emulated)
    set_tests_properties(solvers_${set}_oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "${report}|OCLGRIND FATAL")
endforeach()
# The same kernels with their barriers taken out must set off each check.
add_oclgrind_test(oclgrind_planted_race --data-races -Dbarrier=mem_fence groups*
    PASS_REGULAR_EXPRESSION "data race.*${report}")
add_oclgrind_test(oclgrind_planted_unwritten --uninitialized -Dbarrier=mem_fence groups*
    PASS_REGULAR_EXPRESSION "ninitialized value.*${report}")
