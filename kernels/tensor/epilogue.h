// Makes a function of a printed expression, whose one operand is a product's result `y`. See common/activation.h.
#define HAS_EPILOGUE 1
#define AT(p) y
#define ROW(value) value
#define PUT(p, value) result = value;
#define DECLARE_ROW_VALUE(name, t) VALUE(t) name;
#define NEVER never

FUNCTION float as_stored(float value, bool never) { return ROUND_TRIP(OUTPUT, value); }

FUNCTION float epilogue_of(float y, bool never SCALAR_PARAMETERS) {
    float result;
    ROW_VALUES(DECLARE_ROW_VALUE)
    START_ROW()
    STEP_0()
    PUT_ROW()
    return result;
}

#undef AT
#undef ROW
#undef PUT
