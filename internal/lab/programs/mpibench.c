/* mpibench PATTERN BYTES ITERATIONS [COMPUTE_US]
 *
 * Each iteration computes for COMPUTE_US, then communicates and checks what arrived.
 *   ring       BYTES to the next rank
 *   halo2d     BYTES to each of four neighbours on a periodic grid
 *   allreduce  sums a vector of BYTES
 *   alltoall   BYTES to every rank
 *   pairs      BYTES to each member of a hidden clique (env CLIQUE=4, CLIQUE_SEED=1)
 *   barrier    no data
 * With WORKING_SET_MIB in the environment, each iteration also reads that much memory.
 * The output is the host of each rank, then the seconds taken without start-up or one warm-up iteration.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { RING, HALO2D, ALLREDUCE, ALLTOALL, PAIRS, BARRIER, PATTERNS };
static const char *names[] = {"ring", "halo2d", "allreduce", "alltoall", "pairs", "barrier"};

static int rank, size, pattern, words;
static int peers, *to, *from; /* message k goes to to[k] and comes from from[k] */
static uint32_t *out, *in;
static MPI_Request *requests;

static void fail(const char *why) {
    fprintf(stderr, "mpibench: rank %d: %s\n", rank, why);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void *alloc(size_t count, size_t each) {
    void *p = calloc(count + 1, each);
    if (!p) fail("out of memory");
    return p;
}

static int number(const char *text, int fallback, int least) {
    if (!text) return fallback;
    char *end;
    long n = strtol(text, &end, 10);
    if (end == text || *end || n < least || n > 1 << 30) fail("bad number");
    return (int)n;
}

static int64_t now_ns(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

/* Spins for us of running time. A jump in the clock means that the process was
 * preempted or frozen, and does not count as work. */
static void compute(int us) {
    for (int64_t left = us * 1000LL, last = now_ns(); left > 0;) {
        int64_t t = now_ns();
        if (t - last < 5000) left -= t - last;
        last = t;
    }
}

enum { PAGE = 4096, MIB = 1 << 20, NAME = 64 };
static const volatile char *working_set;
static size_t working_bytes;

/* The working set is a mapped file, so a host that is short of memory pages it even without swap. */
static void map_working_set(int mib) {
    if (mib == 0) return;
    char path[] = "/var/tmp/mpibench-XXXXXX", *block = alloc(MIB, 1); /* /tmp may be in memory */
    int file = mkstemp(path);
    if (file < 0 || unlink(path)) fail("cannot make a file in /var/tmp");
    for (int i = 0; i < mib; i++)
        if (write(file, block, MIB) != MIB || fdatasync(file)) fail("cannot write the working set");
    working_bytes = (size_t)mib * MIB;
    working_set = mmap(NULL, working_bytes, PROT_READ, MAP_SHARED, file, 0);
    if (working_set == MAP_FAILED) fail("cannot map the working set");
    free(block);
}

static void read_working_set(void) {
    for (size_t at = 0; at < working_bytes; at += PAGE) (void)working_set[at];
}

static void add_peer(int dst, int src) { to[peers] = dst, from[peers++] = src; }

static void add_clique(void) {
    int clique = number(getenv("CLIQUE"), 4, 1), *slot = alloc(size, sizeof *slot);
    uint64_t x = number(getenv("CLIQUE_SEED"), 1, 0);
    for (int i = 0; i < size; i++) {
        x = x * 6364136223846793005ULL + 1442695040888963407ULL;
        int j = (int)((x >> 33) % (uint64_t)(i + 1));
        slot[i] = slot[j], slot[j] = i;
    }
    for (int r = 0; r < size; r++)
        if (r != rank && slot[r] / clique == slot[rank] / clique) add_peer(r, r);
    free(slot);
}

static void find_peers(void) {
    to = alloc(size + 4, sizeof *to), from = alloc(size + 4, sizeof *from);
    if (pattern == RING) add_peer((rank + 1) % size, (rank + size - 1) % size);
    if (pattern == PAIRS) add_clique();
    if (pattern == ALLTOALL)
        for (int r = 0; r < size; r++) add_peer(r, r);
    if (pattern == HALO2D) {
        int dims[2] = {0, 0};
        MPI_Dims_create(size, 2, dims);
        int w = dims[1], row = rank - rank % w;
        int north = (rank + size - w) % size, south = (rank + w) % size;
        int west = row + (rank + w - 1) % w, east = row + (rank + 1) % w;
        add_peer(north, south), add_peer(south, north), add_peer(west, east), add_peer(east, west);
    }
}

static uint32_t stamp(uint32_t src, uint32_t dst, uint32_t iter) {
    return src * 2654435761u + dst * 40503u + iter * 7919u;
}

static void fill(uint32_t *p, uint32_t first) {
    for (int i = 0; i < words; i++) p[i] = first + i;
}

static void check(const uint32_t *p, uint32_t first, uint32_t stride) {
    for (int i = 0; i < words; i++)
        if (p[i] != first + stride * i) fail("received wrong data");
}

static void communicate(int iter) {
    size_t w = words;
    if (pattern == BARRIER) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (pattern == ALLREDUCE) {
        uint32_t sum = 0;
        for (int r = 0; r < size; r++) sum += stamp(r, 0, iter);
        fill(out, stamp(rank, 0, iter));
        MPI_Allreduce(out, in, words, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
        check(in, sum, size);
    } else {
        for (int k = 0; k < peers; k++) fill(out + k * w, stamp(rank, to[k], iter));
        if (pattern == ALLTOALL) {
            MPI_Alltoall(out, words, MPI_UINT32_T, in, words, MPI_UINT32_T, MPI_COMM_WORLD);
        } else {
            for (int k = 0; k < peers; k++)
                MPI_Irecv(in + k * w, words, MPI_UINT32_T, from[k], 0, MPI_COMM_WORLD, &requests[k]);
            for (int k = 0; k < peers; k++)
                MPI_Isend(out + k * w, words, MPI_UINT32_T, to[k], 0, MPI_COMM_WORLD, &requests[peers + k]);
            MPI_Waitall(2 * peers, requests, MPI_STATUSES_IGNORE);
        }
        for (int k = 0; k < peers; k++) check(in + k * w, stamp(from[k], rank, iter), 1);
    }
}

static void report(double seconds) {
    char name[NAME] = {0}, *all = alloc(size, NAME);
    gethostname(name, NAME - 1);
    MPI_Gather(name, NAME, MPI_CHAR, all, NAME, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank != 0) return;
    for (int r = 0; r < size; r++) printf("%s\n", all + r * NAME);
    printf("%.6f\n", seconds);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc < 4 || argc > 5) fail("usage: mpibench PATTERN BYTES ITERATIONS [COMPUTE_US]");
    while (pattern < PATTERNS && strcmp(argv[1], names[pattern])) pattern++;
    if (pattern == PATTERNS) fail("patterns: ring halo2d allreduce alltoall pairs barrier");
    words = (number(argv[2], 0, 0) + 3) / 4;
    int iterations = number(argv[3], 0, 1), us = number(argv[4], 0, 0);

    find_peers();
    size_t total = (size_t)words * (peers ? peers : 1);
    out = alloc(total, sizeof *out), in = alloc(total, sizeof *in);
    requests = alloc(2 * peers, sizeof *requests);

    map_working_set(number(getenv("WORKING_SET_MIB"), 0, 0));
    read_working_set();
    communicate(0); /* opens the connections */
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int iter = 1; iter <= iterations; iter++) read_working_set(), compute(us), communicate(iter);
    MPI_Barrier(MPI_COMM_WORLD);
    report(MPI_Wtime() - start);
    MPI_Finalize();
    return 0;
}
