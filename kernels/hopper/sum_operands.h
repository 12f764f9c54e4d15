// A warpgroup's sums over N columns as operands of inline PTX: N / 2 for each work-item, numbered from 3.

#define FOUR_SUMS(sums, i) SUM_OPERAND(sums[i]), SUM_OPERAND(sums[i + 1]), SUM_OPERAND(sums[i + 2]), SUM_OPERAND(sums[i + 3])
#define EIGHT_SUMS(sums, i) FOUR_SUMS(sums, i), FOUR_SUMS(sums, i + 4)

#define SUMS_16(sums) EIGHT_SUMS(sums, 0)
#define SUMS_32(sums) SUMS_16(sums), EIGHT_SUMS(sums, 8)
#define SUMS_48(sums) SUMS_32(sums), EIGHT_SUMS(sums, 16)
#define SUMS_64(sums) SUMS_48(sums), EIGHT_SUMS(sums, 24)
#define SUMS_80(sums) SUMS_64(sums), EIGHT_SUMS(sums, 32)
#define SUMS_96(sums) SUMS_80(sums), EIGHT_SUMS(sums, 40)
#define SUMS_112(sums) SUMS_96(sums), EIGHT_SUMS(sums, 48)
#define SUMS_128(sums) SUMS_112(sums), EIGHT_SUMS(sums, 56)
#define SUMS_144(sums) SUMS_128(sums), EIGHT_SUMS(sums, 64)
#define SUMS_160(sums) SUMS_144(sums), EIGHT_SUMS(sums, 72)
#define SUMS_176(sums) SUMS_160(sums), EIGHT_SUMS(sums, 80)
#define SUMS_192(sums) SUMS_176(sums), EIGHT_SUMS(sums, 88)
#define SUMS_208(sums) SUMS_192(sums), EIGHT_SUMS(sums, 96)
#define SUMS_224(sums) SUMS_208(sums), EIGHT_SUMS(sums, 104)
#define SUMS_240(sums) SUMS_224(sums), EIGHT_SUMS(sums, 112)
#define SUMS_256(sums) SUMS_240(sums), EIGHT_SUMS(sums, 120)

#define NUMBERS_16 "%3, %4, %5, %6, %7, %8, %9, %10"
#define NUMBERS_32 NUMBERS_16 ", %11, %12, %13, %14, %15, %16, %17, %18"
#define NUMBERS_48 NUMBERS_32 ", %19, %20, %21, %22, %23, %24, %25, %26"
#define NUMBERS_64 NUMBERS_48 ", %27, %28, %29, %30, %31, %32, %33, %34"
#define NUMBERS_80 NUMBERS_64 ", %35, %36, %37, %38, %39, %40, %41, %42"
#define NUMBERS_96 NUMBERS_80 ", %43, %44, %45, %46, %47, %48, %49, %50"
#define NUMBERS_112 NUMBERS_96 ", %51, %52, %53, %54, %55, %56, %57, %58"
#define NUMBERS_128 NUMBERS_112 ", %59, %60, %61, %62, %63, %64, %65, %66"
#define NUMBERS_144 NUMBERS_128 ", %67, %68, %69, %70, %71, %72, %73, %74"
#define NUMBERS_160 NUMBERS_144 ", %75, %76, %77, %78, %79, %80, %81, %82"
#define NUMBERS_176 NUMBERS_160 ", %83, %84, %85, %86, %87, %88, %89, %90"
#define NUMBERS_192 NUMBERS_176 ", %91, %92, %93, %94, %95, %96, %97, %98"
#define NUMBERS_208 NUMBERS_192 ", %99, %100, %101, %102, %103, %104, %105, %106"
#define NUMBERS_224 NUMBERS_208 ", %107, %108, %109, %110, %111, %112, %113, %114"
#define NUMBERS_240 NUMBERS_224 ", %115, %116, %117, %118, %119, %120, %121, %122"
#define NUMBERS_256 NUMBERS_240 ", %123, %124, %125, %126, %127, %128, %129, %130"
