#ifndef SUMSIGHT_DIGEST_LANES_FORMULAS_H
#define SUMSIGHT_DIGEST_LANES_FORMULAS_H

#define CHOOSE(a, b, c) ((c) ^ ((a) & ((b) ^ (c))))
#define CHOOSE_BY_LAST(a, b, c) (((a) & (c)) | ((b) & ~(c)))
/* In SHA-2, one step's a ^ b is the next one's b ^ c. */
#define MAJORITY(a, b, c) ((b) ^ (((a) ^ (b)) & ((b) ^ (c))))
#define PARITY(a, b, c) ((a) ^ ((b) ^ (c)))
#define MD5_LAST(a, b, c) ((b) ^ ((a) | ~(c)))

#endif
