// A complex number lies in memory as two REALs.
typedef struct {
    REAL re, im;
} Complex;

// A `sign` of -1 conjugates it.
FUNCTION Complex complex_at(GLOBAL const REAL* from, REAL sign) {
    Complex value = {from[0], sign * from[1]};
    return value;
}

// A real factor takes no part in the other component, so that an infinity there does not become NaN.
FUNCTION Complex scaled_by(REAL re, REAL im, Complex value) {
    Complex product = {re * value.re, re * value.im};
    if (im != 0) product.re = multiply_add(-im, value.im, product.re), product.im = multiply_add(im, value.re, product.im);
    return product;
}
