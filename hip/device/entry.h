// Has the compiler write a record of each kernel into the image, for binary.cpp to read: neither PTX nor a HIP code
// object says what types and names a kernel's parameters have.
#ifndef __device__  // Plain clang, without hiprtc's header.
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#endif

namespace lockstep {

// A parameter's code is the sum of its use, its type, and for a vector `per_lane` times its lanes.
enum Use { by_value = 0, written = 16, only_read = 32, in_local_memory = 48, per_lane = 32 };
// These follow backend::ScalarType, which is counted from 1.
enum { no_type = 12, other_type = 13 };

template <int Value>
struct Constant {
    enum { value = Value };
};

template <class T> struct TypeCode : Constant<other_type> {};
template <> struct TypeCode<void> : Constant<no_type> {};
template <> struct TypeCode<char> : Constant<1> {};
template <> struct TypeCode<signed char> : Constant<1> {};
template <> struct TypeCode<unsigned char> : Constant<2> {};
template <> struct TypeCode<short> : Constant<3> {};
template <> struct TypeCode<unsigned short> : Constant<4> {};
template <> struct TypeCode<int> : Constant<5> {};
template <> struct TypeCode<unsigned> : Constant<6> {};
template <> struct TypeCode<long> : Constant<7> {};
template <> struct TypeCode<unsigned long> : Constant<8> {};
template <> struct TypeCode<float> : Constant<10> {};
template <> struct TypeCode<double> : Constant<11> {};

template <class T, int Lanes> struct VectorCode : Constant<TypeCode<T>::value + per_lane * Lanes> {};
#ifdef __AMDGCN__  // The portable dialect's vectors.
template <class T> struct TypeCode<T __attribute__((ext_vector_type(4)))> : VectorCode<T, 4> {};
#else
template <> struct TypeCode<ushort4> : VectorCode<unsigned short, 4> {};
template <> struct TypeCode<float4> : VectorCode<float, 4> {};
template <> struct TypeCode<double4> : VectorCode<double, 4> {};
#endif

// A pointer to rows of scalars is one to those scalars.
template <class T> struct PlainCode : TypeCode<T> {};
template <class T, unsigned long N>
struct PlainCode<T[N]> : Constant<(TypeCode<T>::value < no_type ? (int)TypeCode<T>::value : (int)other_type)> {};
template <class T> struct ElementCode : PlainCode<T> {};
template <class T> struct ElementCode<volatile T> : PlainCode<T> {};

template <class T> struct Code : Constant<by_value + TypeCode<T>::value> {};
template <class T> struct Code<T*> : Constant<written + ElementCode<T>::value> {};
template <class T> struct Code<const T*> : Constant<only_read + ElementCode<T>::value> {};
template <class T> struct Code<T* __restrict__> : Code<T*> {};

template <class Function> struct Codes;
template <class... Parameters>
struct Codes<void(Parameters...)> {
    unsigned char codes[sizeof...(Parameters) + 1] = {Code<Parameters>::value..., 0};
};

template <class Function, unsigned long Length>
struct Record {
    int required_group_size[3];  // Zeros if there is none.
    Codes<Function> codes;
    char parameter_list[Length];
};

}  // namespace lockstep

// Its callers are macros too, so the name and the parameters arrive expanded.
#define LOCKSTEP_RECORD(x, y, z, name, ...)                                                                  \
    extern "C" {                                                                                             \
    __device__ lockstep::Record<void(__VA_ARGS__), sizeof(#__VA_ARGS__)> lockstep_record_of_##name = { \
        {(int)(x), (int)(y), (int)(z)}, {}, #__VA_ARGS__};                                                   \
    }

#define LOCKSTEP_PORTABLE_ENTRY(threads, name, ...) \
    LOCKSTEP_RECORD(threads, 1, 1, name, __VA_ARGS__) KERNEL(threads) name(__VA_ARGS__)
