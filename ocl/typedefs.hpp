#pragma once

#include <boost/compute/device.hpp>
#include <boost/compute/program.hpp>
#include <map>
#include <string>

#include "backend/signature.hpp"

namespace lockstep::ocl {

/// What the typedefs of one program stand for. A driver reports only their names, so its compiler is asked.
class Typedefs {
public:
    /// Resolves each Parameter::other_type that names a scalar or a vector. `program` was built from source with
    /// `options`. A name that has not been seen costs another build, and stays as it is if that fails.
    void resolve(backend::Signature& kernel, const boost::compute::program& program,
                 const boost::compute::device& device, const std::string& options);

private:
    std::map<std::string, std::string> meanings_;
};

}  // namespace lockstep::ocl
