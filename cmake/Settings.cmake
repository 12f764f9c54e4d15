if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Most of a file's compile goes to headers and their templates, so a build that nobody will edit compiles each target
# as one file, in a third of the time. File-local names must therefore differ within a target and namespace (see
# scripts/check-unity).
if(PROJECT_IS_TOP_LEVEL)
    set(is_built_once OFF)
    if(SKBUILD OR "$ENV{CI}")
        set(is_built_once ON)
    endif()
    option(CMAKE_UNITY_BUILD "Compile each target as one file" ${is_built_once})
elseif(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
if(NOT DEFINED CACHE{CMAKE_UNITY_BUILD_BATCH_SIZE})
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
if(LOCKSTEP_WERROR)
    add_compile_options(-Werror)
endif()
if(LOCKSTEP_SANITIZE)
    add_compile_options(-fsanitize=${LOCKSTEP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${LOCKSTEP_SANITIZE})
endif()

add_library(lockstep_headers INTERFACE)
target_include_directories(lockstep_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(lockstep_headers INTERFACE cxx_std_20)

# Lets TARGET and what links it write #include "FOLDER/file.hpp" for the current folder and for no other. So a part
# that includes a header of a part that it does not link fails to compile.
function(lockstep_expose_folder target)
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    set(view ${CMAKE_CURRENT_BINARY_DIR}/view)
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)
    target_include_directories(${target} PUBLIC ${view})
    target_link_libraries(${target} PUBLIC lockstep_headers)
endfunction()

# lockstep_embed(TARGET ROOT FILE...) lets TARGET include "embedded.inc", which Embed.cmake makes of the files under ROOT.
function(lockstep_embed target root)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded.inc)
    set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
    list(JOIN ARGN "," names)
    list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE paths)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DFILES=${names} -DOUTPUT=${output} -P ${script}
        DEPENDS ${paths} ${script}
        VERBATIM
    )
    target_sources(${target} PRIVATE ${output})
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
