include_guard(GLOBAL)

# Sets RESULT to the start of a command that runs CLANG with the lld that came with it, or to nothing if either is
# missing. An older lld refuses newer code objects.
function(lockstep_device_compiler result clang)
    set(${result} "" PARENT_SCOPE)
    if(clang)
        file(REAL_PATH ${clang} path)
        cmake_path(GET path PARENT_PATH folder)
        if(EXISTS ${folder}/ld.lld)
            set(${result} ${clang} -B${folder}/ -nogpulib PARENT_SCOPE)
        endif()
    endif()
endfunction()

# Sets RESULT to every clang that has its lld: the plain one, then Debian's numbered ones from the oldest on.
function(lockstep_list_clangs result)
    set(found "")
    set(names clang)
    foreach(version RANGE 15 30)
        list(APPEND names clang-${version})
    endforeach()
    foreach(name IN LISTS names)
        unset(lockstep_program)
        find_program(lockstep_program ${name} NO_CACHE)
        lockstep_device_compiler(command ${lockstep_program})
        if(command)
            list(APPEND found ${lockstep_program})
        endif()
    endforeach()
    set(${result} ${found} PARENT_SCOPE)
endfunction()

function(lockstep_find_clang)
    lockstep_list_clangs(clangs)
    list(REVERSE clangs)
    find_program(LOCKSTEP_CLANG NAMES $ENV{LOCKSTEP_CLANG} ${clangs} $ENV{ROCM_PATH}/llvm/bin/clang /opt/rocm/llvm/bin/clang
                 DOC "The clang that makes device code at build time")
endfunction()
lockstep_find_clang()

# lockstep_assemble(OUTPUT SOURCE TARGET_ID [DEFINES NAME=VALUE...] [INCLUDES FOLDER...] [DEPENDS INCLUDED_FILE...])
# adds the rule that makes a code object of AMDGPU assembly, as backend/objects/assembler.cpp does at run time.
function(lockstep_assemble output source target_id)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "DEFINES;INCLUDES;DEPENDS")
    lockstep_device_compiler(clang ${LOCKSTEP_CLANG})
    if(NOT clang)
        message(FATAL_ERROR "Assembling ${source} needs clang and lld: install them, or set LOCKSTEP_CLANG")
    endif()
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    list(TRANSFORM arg_DEFINES PREPEND -D)
    list(TRANSFORM arg_INCLUDES PREPEND -I)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${clang} -x assembler-with-cpp -target amdgcn-amd-amdhsa -mcpu=${target_id} -mcode-object-version=4
                -I${folder} ${arg_INCLUDES} ${arg_DEFINES} ${source} -o ${output}
        DEPENDS ${source} ${arg_DEPENDS}
        VERBATIM)
endfunction()
