lockstep_add_test(conformance SOURCES conformance_test.cpp nvidia_ptx_test.cpp LIBRARIES lockstep_core LABELS host)

find_package(OpenCL REQUIRED)
find_package(Boost REQUIRED CONFIG)
lockstep_add_test(staging SOURCES staging_test.cpp LIBRARIES lockstep_core OpenCL::OpenCL Boost::headers
    LABELS host threads)
target_compile_definitions(test_staging PRIVATE CL_TARGET_OPENCL_VERSION=120 BOOST_COMPUTE_MAX_CL_VERSION=120)
