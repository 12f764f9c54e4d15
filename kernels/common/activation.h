// With the option FUSED, a kernel takes an activation among its last parameters. If tensor/epilogue.h comes before the
// kernel, the activation ends in that, and has its scalars too.
#ifndef COMMON_ACTIVATION_H
#define COMMON_ACTIVATION_H

#include "common/types.h"

#if FUSED

#if !HAS_EPILOGUE
#define EPILOGUE_SCALARS(f)
#endif
#define SCALAR_AS_FIELD(type, name) type name;
#define SCALAR_AS_PARAMETER(type, name) , type name
#define SCALAR_AS_VALUE(type, name) , name
#define SCALAR_OF_ACTIVATION(type, name) , activation.name

typedef struct {
    REAL slope, low, high;
    EPILOGUE_SCALARS(SCALAR_AS_FIELD)
} Activation;

#define ACTIVATION_PARAMETERS , REAL slope, REAL low, REAL high EPILOGUE_SCALARS(SCALAR_AS_PARAMETER)
#define ACTIVATION {slope, low, high EPILOGUE_SCALARS(SCALAR_AS_VALUE)}

#if HAS_EPILOGUE
// It sees the result as that would have been stored.
FUNCTION REAL after_epilogue(Activation activation, REAL rounded) {
    return epilogue_of(rounded, activation.high < activation.low EPILOGUE_SCALARS(SCALAR_OF_ACTIVATION));
}
#endif

// NaN fails every comparison, and so stays.
FUNCTION REAL activate(Activation activation, REAL value) {
    if (IS_LESS(value, 0)) value *= activation.slope;
    value = IS_LESS(value, activation.low) ? activation.low : IS_LESS(activation.high, value) ? activation.high : value;
#if HAS_EPILOGUE
    value = after_epilogue(activation, as_stored(value, activation.high < activation.low));
#endif
    return value;
}

#else
#define ACTIVATION_PARAMETERS
#endif

#endif
