/* The floor for any task farm: start and reap processes, and do nothing else.
 *
 *     cc -O2 -o target/spawn-loop src/bench/spawn-loop.c
 *     spawn-loop WORKERS EXECUTABLE < one-argument-per-line
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

static void reap(void) {
    int status;
    if (wait(&status) < 0 || status != 0) {
        fputs("spawn-loop: a job failed\n", stderr);
        exit(1);
    }
}

int main(int argc, char **argv) {
    int workers = argc == 3 ? atoi(argv[1]) : 0;
    if (workers < 1) {
        fputs("usage: spawn-loop WORKERS EXECUTABLE < arguments\n", stderr);
        return 2;
    }
    int running = 0;
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        if (running == workers) {
            reap();
            running--;
        }
        pid_t pid;
        int error = posix_spawn(&pid, argv[2], NULL, NULL, (char *[]){argv[2], line, NULL}, environ);
        if (error) {
            fprintf(stderr, "spawn-loop: %s: %s\n", argv[2], strerror(error));
            return 1;
        }
        running++;
    }
    while (running-- > 0) {
        reap();
    }
    return 0;
}
