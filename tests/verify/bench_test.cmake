# Runs the benchmark on tiny problems, and checks what it reports. It asserts nothing about a time.
file(WRITE bench_sizes.csv "m,n,k,trans_a,trans_b,set\n33,17,9,1,0,a\n5,5,5,0,0,b\n33,17,9,1,0,a\n")
file(WRITE bench_layer.txt "MIOpenDriver conv -n 2 -c 4 -H 9 -W 7 -k 6 -y 3 -x 2 -p 1 -u 2 -g 2 -F 0\n")

function(expect status pattern)
    execute_process(COMMAND ${BENCH} ${ARGN} RESULT_VARIABLE found OUTPUT_VARIABLE text ERROR_VARIABLE text)
    if(NOT found EQUAL status OR NOT text MATCHES "${pattern}" OR text MATCHES "wrong|broken")
        message(FATAL_ERROR "${ARGN} should exit with ${status} and print ${pattern}, but gave ${found}:\n${text}")
    endif()
endfunction()

set(quick --rounds 1 --window 1 --peers openblas,onednn,cublas,cudnn)
expect(0 [["count":2,.*"direction":"gemm","problems":1,]] bench_sizes.csv --set a --json ${quick})
expect(0 "data +1 .*forward +1 .*weights +1 " bench_layer.txt ${quick})
expect(3 "does not apply" bench_layer.txt --solver plain.gemm ${quick})
expect(2 "--rounds: expected a positive number" bench_layer.txt --rounds 0)
expect(2 "no problem" bench_layer.txt --direction gemm)
expect(2 "--rounds needs a value" bench_layer.txt --rounds)
# Each line of the help is a flag and what it does. It comes from the table that parsing goes by.
expect(0 "\n\n(  --[a-z-]+ [A-Z]* +[a-z][^\n]+\n)+$" --help)
string(ASCII 27 escape)
expect(2 [['--a\\x1b' is not known]] --a${escape})
expect(2 [[a\\x1b: it cannot be opened]] a${escape})

# A peer is measured with the CPU's whole vector width, or not at all. The benchmark unsets OPENBLAS_CORETYPE, so a copy
# of it is given peers that set it again.
cmake_path(GET BENCH PARENT_PATH programs)
file(STRINGS /proc/cpuinfo has_avx REGEX "^flags.* avx " LIMIT_COUNT 1)
set(narrow ${programs}/../bench-narrow)
file(COPY ${BENCH} DESTINATION ${narrow})
set(BENCH ${narrow}/lockstep-bench)

function(expect_refusal peer setting kernels)
    set(program lockstep-peer-${peer})
    if(NOT has_avx OR NOT EXISTS ${programs}/${program})
        message("skipped: a narrow ${peer}: needs that peer and a CPU with AVX")
        return()
    endif()
    file(WRITE ${narrow}/${program} "#!/bin/sh\nexec env ${setting} '${programs}/${program}' \"$@\"\n")
    file(CHMOD ${narrow}/${program} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    expect(0 "\"absent\":\"${kernels} use SSE, and this CPU has AVX.*\"peers\":\\[\\]"
        bench_sizes.csv --set b --json --rounds 1 --window 1 --peers ${peer})
endfunction()
expect_refusal(openblas OPENBLAS_CORETYPE=Prescott "its kernels for [A-Za-z]+")
expect_refusal(onednn ONEDNN_MAX_CPU_ISA=SSE41 "its kernels")
