lockstep_add_test(conformance SOURCES conformance_test.cpp nvidia_ptx_test.cpp LIBRARIES lockstep_core LABELS host)

find_package(OpenCL REQUIRED)
lockstep_add_test(staging SOURCES staging_test.cpp LIBRARIES lockstep_core OpenCL::OpenCL LABELS host threads)
target_compile_definitions(test_staging PRIVATE CL_TARGET_OPENCL_VERSION=120)
