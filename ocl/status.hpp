#pragma once

#include <boost/compute/exception/opencl_error.hpp>
#include <string>
#include <string_view>

#include "backend/handle.hpp"
#include "backend/text.hpp"

namespace lockstep::ocl {

namespace compute = boost::compute;

inline std::string text_of(cl_int status) {
    return concat(compute::opencl_error::to_string(status), " (OpenCL status ", status, ')');
}

/// `doing` and `what` say what was being tried.
[[noreturn]] inline void fail_with(cl_int status, std::string_view doing, std::string_view what) {
    const std::string message = concat(doing, ' ', what, ": ", text_of(status));
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) backend::fail_for_memory(message);
    throw Error(ErrorKind::device_error, message);
}

inline void check(cl_int status, std::string_view doing, std::string_view what) {
    if (status != CL_SUCCESS) fail_with(status, doing, what);
}

/// CL_COMPLETE, a state before that, or an error, which is negative.
inline cl_int status_of(cl_event event) {
    cl_int state = CL_COMPLETE;
    const cl_int status = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    return status != CL_SUCCESS ? status : state;
}

/// Runs `call`, and turns Boost.Compute's exception into ours.
template <class Call>
decltype(auto) checked(std::string_view doing, std::string_view what, Call&& call) {
    try {
        return call();
    } catch (const compute::opencl_error& error) {
        fail_with(error.error_code(), doing, what);
    }
}

}  // namespace lockstep::ocl
