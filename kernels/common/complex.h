// A complex number lies in memory as two REALs.
typedef struct {
    REAL re, im;
} Complex;

// A `sign` of -1 conjugates it.
FUNCTION Complex complex_at(GLOBAL const REAL* from, REAL sign) {
    Complex value = {from[0], sign * from[1]};
    return value;
}

// A part of the factor that is 0 multiplies nothing, so that it makes no NaN of an infinity.
FUNCTION Complex scaled_by(REAL re, REAL im, Complex value) {
    Complex product = {re != 0 ? re * value.re : 0, re != 0 ? re * value.im : 0};
    if (im != 0) product.re = multiply_add(-im, value.im, product.re), product.im = multiply_add(im, value.re, product.im);
    return product;
}
