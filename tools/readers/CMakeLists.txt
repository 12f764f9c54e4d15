find_package(yaml-cpp REQUIRED)

# It calls the public API but links no implementation of it, so it goes with either lockstep or lockstep_core.
add_library(lockstep_readers STATIC
    collector.cpp conv_request.cpp csv.cpp flags.cpp keys.cpp lines.cpp log_line.cpp miopen_driver.cpp miopen_test.cpp
    request.cpp rocblas_bench.cpp rocblas_profile.cpp scanner.cpp settings.cpp shell.cpp text.cpp workload.cpp)
lockstep_expose_folder(lockstep_readers)
target_link_libraries(lockstep_readers PUBLIC fmt::fmt PRIVATE yaml-cpp)
