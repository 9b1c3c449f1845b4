/* Prints the seconds that one thread takes to encrypt a file's bytes with libsodium, in frames, and
 * to hash them. The bytes are in memory beforehand. */
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum { FRAME = 64 << 10 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void encrypt_and_hash(const unsigned char *bytes, size_t size)
{
    static unsigned char sealed[FRAME + crypto_aead_chacha20poly1305_ietf_ABYTES];
    unsigned char key[crypto_aead_chacha20poly1305_ietf_KEYBYTES], hash[crypto_generichash_BYTES];
    unsigned char nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {0};
    crypto_generichash_state state;
    crypto_aead_chacha20poly1305_ietf_keygen(key);
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    for (size_t at = 0; at < size; at += FRAME) {
        const size_t length = size - at < FRAME ? size - at : FRAME;
        sodium_increment(nonce, sizeof nonce);
        crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, bytes + at, length, NULL, 0, NULL,
                                                  nonce, key);
        crypto_generichash_update(&state, bytes + at, length);
    }
    crypto_generichash_final(&state, hash, sizeof hash);
}

int main(int argc, char **argv)
{
    struct stat status;
    const int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0 || fstat(fd, &status) != 0 || sodium_init() < 0) {
        fputs("usage: bench_primitives FILE\n", stderr);
        return 2;
    }
    const size_t size = (size_t)status.st_size;
    const void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (bytes == MAP_FAILED) {
        perror(argv[1]);
        return 1;
    }
    const double start = now();
    encrypt_and_hash(bytes, size);
    printf("%f\n", now() - start);
    return 0;
}
