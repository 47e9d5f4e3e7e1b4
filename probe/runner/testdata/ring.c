/* Passes a number from rank 0's input round the ranks, in messages of 40,000 bytes. */
#include <mpi.h>
#include <stdio.h>

enum { WORDS = 10000 };

/* Open MPI's monitoring can break shared windows. */
static void share_memory(void) {
    MPI_Comm node;
    MPI_Win window;
    MPI_Aint bytes;
    int unit, *memory;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Win_allocate_shared(sizeof *memory, 1, MPI_INFO_NULL, node, &memory, &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &memory);
    MPI_Win_free(&window);
}

int main(int argc, char **argv) {
    static int message[WORDS];
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    if (rank == 0 && scanf("%d", message) != 1) MPI_Abort(MPI_COMM_WORLD, 2);
    if (rank == 0) MPI_Send(message, WORDS, MPI_INT, next, 0, MPI_COMM_WORLD);
    MPI_Recv(message, WORDS, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank != 0) MPI_Send(message, WORDS, MPI_INT, next, 0, MPI_COMM_WORLD);
    share_memory();
    printf("rank %d got %d\n", rank, message[0]);
    MPI_Finalize();
    return 0;
}
