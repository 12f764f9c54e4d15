find_program(LOCKSTEP_OBJDUMP llvm-objdump-19)
find_program(LOCKSTEP_CLANG_15 clang-15)
find_library(LOCKSTEP_ROCRAND librocrand.so.1)
find_path(LOCKSTEP_BITCODE ockl.bc PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode)

lockstep_add_test(sim COST 90
    SOURCES assembly_test.cpp decoder_test.cpp division_test.cpp faults_test.cpp pocl_test.cpp plans_test.cpp
            plans.cpp support.cpp
    LIBRARIES lockstep_sim lockstep_hip_support lockstep_random_problems lockstep_verify lockstep_core)
target_compile_definitions(test_sim PRIVATE
    LOCKSTEP_OBJDUMP="${LOCKSTEP_OBJDUMP}" LOCKSTEP_ROCRAND="${LOCKSTEP_ROCRAND}"
    LOCKSTEP_CLANG_15="${LOCKSTEP_CLANG_15}" LOCKSTEP_BITCODE="${LOCKSTEP_BITCODE}")
