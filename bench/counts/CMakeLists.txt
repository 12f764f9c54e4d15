# The programs behind scripts/static-counts.
add_executable(lockstep-kernels kernels.cpp)
target_link_libraries(lockstep-kernels PRIVATE lockstep_core lockstep_readers nlohmann_json::nlohmann_json)

if(CLBLAST_LIBRARY)
    add_executable(clblast_source clblast_source.cpp)
    target_compile_definitions(clblast_source PRIVATE CL_TARGET_OPENCL_VERSION=120)
    target_include_directories(clblast_source SYSTEM PRIVATE ${CLBLAST_INCLUDE_DIR})
    target_link_libraries(clblast_source PRIVATE ${CLBLAST_LIBRARY} OpenCL::OpenCL ${CMAKE_DL_LIBS})
    set_target_properties(clblast_source PROPERTIES ENABLE_EXPORTS ON)
endif()
