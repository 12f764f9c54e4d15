# Builds a platform's module and its compiler program into lib/.
function(lockstep_add_hip_platform platform)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEFINITIONS;INCLUDES;RUNTIME;COMPILER")
    string(TOUPPER ${platform} macro)
    add_library(lockstep-hip-${platform} MODULE runtime.cpp)
    add_executable(lockstep-hiprtc-${platform} hiprtc.cpp)
    target_link_libraries(lockstep-hip-${platform} PRIVATE ${arg_RUNTIME})
    target_link_libraries(lockstep-hiprtc-${platform} PRIVATE ${arg_COMPILER})
    target_link_options(lockstep-hip-${platform} PRIVATE LINKER:--exclude-libs,ALL)
    if(NOT LOCKSTEP_SANITIZE)
        target_link_options(lockstep-hip-${platform} PRIVATE LINKER:--no-undefined)
    endif()
    foreach(target lockstep-hip-${platform} lockstep-hiprtc-${platform})
        target_compile_definitions(${target} PRIVATE __HIP_PLATFORM_${macro}__ ${arg_DEFINITIONS})
        target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:lockstep_hip,INTERFACE_INCLUDE_DIRECTORIES>)
        target_include_directories(${target} SYSTEM PRIVATE ${HIP_INCLUDE_DIR} ${arg_INCLUDES})
        set_target_properties(${target} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} INSTALL_RPATH_USE_LINK_PATH ON)
        add_dependencies(lockstep_hip_platforms ${target})
    endforeach()
endfunction()

function(lockstep_add_amd_platform)
    # Where rocm.cpp looks: this build's ROCm, then AMD's own, and last the system's.
    cmake_path(GET HIP_AMD_LIBRARY PARENT_PATH folders)
    set(system_folders /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib)
    list(REMOVE_ITEM folders ${system_folders})
    list(APPEND folders /opt/rocm/lib ${system_folders})
    list(JOIN folders : folders)
    set(comgr_majors 2 3)
    list(JOIN comgr_majors , majors)

    lockstep_add_hip_platform(amd RUNTIME ${CMAKE_DL_LIBS} COMPILER ${CMAKE_DL_LIBS}
        DEFINITIONS __HIP_DISABLE_CPP_FUNCTIONS__ LOCKSTEP_ROCM_FOLDERS="${folders}" LOCKSTEP_COMGR_MAJORS=${majors})
    target_sources(lockstep-hip-amd PRIVATE comgr_isolation.cpp rocm.cpp ${PROJECT_SOURCE_DIR}/backend/objects/elf.cpp)
    target_sources(lockstep-hiprtc-amd PRIVATE rocm.cpp)

    foreach(major IN LISTS comgr_majors)
        # Its name must not start with lib, or ldconfig would offer it to every program as comgr.
        set(target lockstep-comgr-${major})
        add_library(${target} MODULE comgr.cpp)
        set_target_properties(${target} PROPERTIES PREFIX "")
        target_link_options(${target} PRIVATE LINKER:-soname,libamd_comgr.so.${major})
        target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:lockstep_hip,INTERFACE_INCLUDE_DIRECTORIES>)
        target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
        add_dependencies(lockstep_hip_platforms ${target})
    endforeach()
endfunction()

add_custom_target(lockstep_hip_platforms)
if(NOT LOCKSTEP_HIP)
    return()
endif()

find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
find_library(HIP_AMD_LIBRARY amdhip64 HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
if(HIP_INCLUDE_DIR AND HIP_AMD_LIBRARY)
    # For the simulator and the tests. Some releases have hiprtc in the runtime.
    cmake_path(GET HIP_AMD_LIBRARY PARENT_PATH runtime_folder)
    find_library(HIPRTC_AMD_LIBRARY NAMES hiprtc amdhip64 PATHS ${runtime_folder} NO_DEFAULT_PATH)
    lockstep_add_amd_platform()
else()
    message(STATUS "No HIP backend for AMD: it needs HIP's headers and libamdhip64")
endif()

find_package(CUDAToolkit 11.2 QUIET)
if(EXISTS ${HIP_INCLUDE_DIR}/hip/nvidia_detail AND CUDA_cuda_driver_LIBRARY AND CUDA_nvrtc_LIBRARY
   AND TARGET CUDA::cudart_static)
    # The driver is linked by name: its folder may be that of the stubs, which must stay out of the run path.
    get_filename_component(driver_folder ${CUDA_cuda_driver_LIBRARY} DIRECTORY)
    lockstep_add_hip_platform(nvidia INCLUDES ${CUDAToolkit_INCLUDE_DIRS}
        RUNTIME CUDA::cudart_static -L${driver_folder} -lcuda COMPILER ${CUDA_nvrtc_LIBRARY})
    set_property(TARGET lockstep-hiprtc-nvidia APPEND PROPERTY BUILD_RPATH /usr/local/cuda/lib64)
else()
    message(STATUS "No HIP backend for NVIDIA: it needs HIP's headers and the CUDA toolkit")
endif()
