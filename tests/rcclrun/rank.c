/* Logs as one rank of NCCL does: through stdio, never flushing.
 *
 *   rank CALLS [abort]     makes CALLS collectives; rank $ODD_RANK gets its second one wrong
 *   rank CALLS hang        the same, but rank $LATE_RANK makes one fewer, and then all wait
 *   rank signals           counts SIGINTs for a moment after the first, then exits 3
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static volatile sig_atomic_t interrupts;

static void count(int signal) { interrupts += signal == SIGINT; }

static int number(const char *name, int otherwise) {
  const char *value = getenv(name);
  return value ? atoi(value) : otherwise;
}

int main(int argc, char **argv) {
  int rank = number("OMPI_COMM_WORLD_RANK", 0), size = number("OMPI_COMM_WORLD_SIZE", 1);
  const char *level = getenv("NCCL_DEBUG");
  char head[64];
  if (argc < 2 || !level || strcmp(level, "INFO") || !getenv("NCCL_DEBUG_SUBSYS")) return 0;
  snprintf(head, sizeof head, "box:%d:%d [%d] NCCL INFO", getpid(), getpid(), rank);
  signal(SIGINT, count);
  printf("%s comm 0x10 rank %d nranks %d cudaDev %d commId 0xabc - Init COMPLETE\n", head, rank, size, rank);
  for (int call = 0; call < atoi(argv[1]) - (rank == number("LATE_RANK", -1)); call++) {
    int elements = call == 1 && rank == number("ODD_RANK", -1) ? 7 : 8 + call % 500;
    printf("%s AllReduce: opCount %x sendbuff 0x1 recvbuff 0x2 count %d datatype 7 op 0 root 0 "
           "comm 0x10 [nranks=%d] stream 0x3\n", head, call, elements, size);
  }
  if (!strcmp(argv[1], "signals")) {
    while (!interrupts) usleep(1000);
    for (int wait = 0; wait < 30; wait++) usleep(10000);
    printf("interrupts: %d\n", interrupts);
    return 3;
  }
  if (argc > 2 && !strcmp(argv[2], "hang")) pause();
  if (argc > 2) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    abort();
  }
  return 0;
}
