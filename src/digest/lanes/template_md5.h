/* MD5, for the kernels of template.h and for scalar.c. The file that includes this one has defined narrow,
 * which is a vector or one word, load_narrow, and what else template.h asks for. */

INLINE narrow chain_word(const struct lanes *lanes, size_t word, size_t group)
{
    narrow value;
    memcpy(&value, lanes->chain[word].narrow + group * WIDTH, sizeof value);
    return value;
}

INLINE void set_chain_word(struct lanes *lanes, size_t word, size_t group, narrow value)
{
    memcpy(lanes->chain[word].narrow + group * WIDTH, &value, sizeof value);
}

/* The working variables stay where they are, and their roles move round by one at each step. */
#define ROLE(letter, step, count) (((letter) + 80 - (step)) % (count))

INLINE void md5_step(narrow v[4], const narrow words[16], int step)
{
    static const int shifts[4][4] = {
        { 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
    };
    static const int first_word[4] = { 0, 1, 5, 0 }, word_stride[4] = { 1, 5, 3, 7 };
    int round = step / 16;
    narrow b = v[ROLE(1, step, 4)], c = v[ROLE(2, step, 4)], d = v[ROLE(3, step, 4)];
    narrow sum =
        v[ROLE(0, step, 4)] + words[(first_word[round] + word_stride[round] * step) % 16] + md5_sines[step];
    PIN(sum); /* only what follows has to wait for the step before */
    sum += round == 0   ? BITWISE(CHOOSE, b, c, d)
           : round == 1 ? BITWISE(CHOOSE_BY_LAST, b, c, d)
           : round == 2 ? BITWISE(PARITY, b, c, d)
                        : BITWISE(MD5_LAST, b, c, d);
    v[ROLE(0, step, 4)] = b + rotate_right(sum, 32 - shifts[round][step % 4]);
}

/* Each step of MD5 waits for the last, so one vector leaves most of the processor idle. */
INLINE void md5_groups(struct lanes *lanes, size_t blocks, size_t groups)
{
    narrow v[MD5_GROUPS][4], words[MD5_GROUPS][16];
    for (size_t block = 0; block < blocks; block++) {
        UNROLLED (size_t, group, groups) {
            load_narrow(words[group], lanes->data + group * WIDTH, 64 * block);
            UNROLLED (size_t, i, 4)
                v[group][i] = chain_word(lanes, i, group);
        }
        UNROLLED (int, step, 64) {
            UNROLLED (size_t, group, groups)
                md5_step(v[group], words[group], step);
        }
        UNROLLED (size_t, i, 4 * groups)
            set_chain_word(lanes, i % 4, i / 4, chain_word(lanes, i % 4, i / 4) + v[i / 4][i % 4]);
    }
}
