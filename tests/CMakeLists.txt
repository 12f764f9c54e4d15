find_package(doctest REQUIRED)

# The tests' own code takes far longer to optimise than to run.
add_compile_options(-O0)

add_library(lockstep_test_main OBJECT main.cpp)
target_link_libraries(lockstep_test_main PUBLIC doctest::doctest)
lockstep_expose_folder(lockstep_test_main)

add_custom_target(host_tests)
add_custom_target(threads_tests)

# lockstep_add_test(NAME SOURCES ... [LIBRARIES ...] [LABELS ...] [COST SECONDS]) builds the program test_NAME and
# registers it. A long test states its cost, so that it starts early and no core is idle at the end.
# scripts/sanitize goes by the labels: `host` for tests that compile few kernels or none, and `threads`.
function(lockstep_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" COST "SOURCES;LIBRARIES;LABELS")
    add_executable(test_${name} ${arg_SOURCES})
    target_link_libraries(test_${name} PRIVATE lockstep_test_main ${arg_LIBRARIES})
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}")
    if(arg_COST)
        set_tests_properties(${name} PROPERTIES COST ${arg_COST})
    endif()
    foreach(label host threads)
        if(label IN_LIST arg_LABELS)
            add_dependencies(${label}_tests test_${name})
        endif()
    endforeach()
endfunction()

foreach(part quirks backend hip objects api store trust solvers verify tools sim drivers interop)
    add_subdirectory(${part})
endforeach()
