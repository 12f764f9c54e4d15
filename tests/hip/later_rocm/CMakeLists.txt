# A ROCm of a later major release than the build's, in each of the ways that its comgr may be made.
add_library(later_llvm SHARED llvm.cpp)
set_target_properties(later_llvm PROPERTIES OUTPUT_NAME LLVM-later LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(add_later_rocm name expected)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "DEFINITIONS;LLVM")
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
    add_library(${name}_comgr SHARED comgr.cpp)
    add_library(${name}_runtime SHARED runtime.cpp)
    set_target_properties(${name}_comgr PROPERTIES OUTPUT_NAME amd_comgr SOVERSION 3)
    set_target_properties(${name}_runtime PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 14)
    set_target_properties(${name}_comgr ${name}_runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
    target_compile_definitions(${name}_comgr PUBLIC ${arg_DEFINITIONS})
    target_link_libraries(${name}_comgr PRIVATE ${arg_LLVM} ${CMAKE_DL_LIBS})
    target_link_libraries(${name}_runtime PRIVATE ${name}_comgr)
    target_compile_definitions(${name}_runtime PRIVATE $<TARGET_PROPERTY:lockstep-hip-amd,COMPILE_DEFINITIONS>)
    target_include_directories(${name}_runtime SYSTEM PRIVATE $<TARGET_PROPERTY:lockstep-hip-amd,INCLUDE_DIRECTORIES>)

    add_test(NAME later_rocm_${name} COMMAND lockstep_command devices)
    set_tests_properties(later_rocm_${name} PROPERTIES
        ENVIRONMENT LD_LIBRARY_PATH=${folder} PASS_REGULAR_EXPRESSION "comgr runs ${expected}.*AMD: its runtime finds no device")
endfunction()

add_later_rocm(own_llvm "beside the program")
add_later_rocm(shared_llvm "apart" DEFINITIONS SHARES_LLVM LLVM later_llvm)
add_later_rocm(new_function "beside the program" DEFINITIONS SHARES_LLVM HAS_NEW_FUNCTION LLVM later_llvm)
