/* SHA-256 and SHA-512, which differ only in what template.h has just defined. */

#define SHA2_BITS ((int)sizeof(SHA2_WORD) * 8)
#define SHA2_ROTATE(x, n) ((x) >> (n) | (x) << (SHA2_BITS - (n)))
#define SHA2_BITWISE(formula, a, b, c) ((SHA2_VECTOR)BITWISE(formula, (narrow)(a), (narrow)(b), (narrow)(c)))
#define SHA2_BIG_SIGMA(x, n) \
    SHA2_BITWISE(PARITY, SHA2_ROTATE(x, (n)[0]), SHA2_ROTATE(x, (n)[1]), SHA2_ROTATE(x, (n)[2]))
#define SHA2_SMALL_SIGMA(x, n) \
    SHA2_BITWISE(PARITY, SHA2_ROTATE(x, (n)[0]), SHA2_ROTATE(x, (n)[1]), (x) >> (n)[2])

TARGET static void SHA2_BLOCKS(struct lanes *lanes, size_t blocks)
{
    static const int shifts[4][3] = SHA2_SHIFTS;
    for (size_t block = 0; block < blocks; block++) {
        SHA2_VECTOR v[8], w[16];
        SHA2_LOAD(w, lanes->data, block);
        UNROLLED (size_t, i, 8)
            v[i] = (SHA2_VECTOR)chain_word(lanes, i, 0);
        for (int done = 0; done < SHA2_STEPS; done += 16) {
            UNROLLED (int, step, 16) {
                SHA2_VECTOR a = v[ROLE(0, step, 8)], e = v[ROLE(4, step, 8)];
                SHA2_VECTOR sum =
                    v[ROLE(7, step, 8)] + w[step] + (SHA2_WORD)(sha2_roots[done + step] >> (64 - SHA2_BITS));
                PIN(sum);
                sum += SHA2_BITWISE(CHOOSE, e, v[ROLE(5, step, 8)], v[ROLE(6, step, 8)]);
                PIN(sum);
                sum += SHA2_BIG_SIGMA(e, shifts[1]);
                v[ROLE(3, step, 8)] += sum;
                v[ROLE(7, step, 8)] = sum + SHA2_BIG_SIGMA(a, shifts[0]) +
                                      SHA2_BITWISE(MAJORITY, a, v[ROLE(1, step, 8)], v[ROLE(2, step, 8)]);
                if (done + 16 < SHA2_STEPS)
                    w[step] += SHA2_SMALL_SIGMA(w[(step + 1) % 16], shifts[2]) + w[(step + 9) % 16] +
                               SHA2_SMALL_SIGMA(w[(step + 14) % 16], shifts[3]);
            }
        }
        UNROLLED (size_t, i, 8)
            set_chain_word(lanes, i, 0, (narrow)((SHA2_VECTOR)chain_word(lanes, i, 0) + v[i]));
    }
}

#undef SHA2_BLOCKS
#undef SHA2_VECTOR
#undef SHA2_WORD
#undef SHA2_STEPS
#undef SHA2_LOAD
#undef SHA2_SHIFTS
