/* The floor for any task farm: each of its threads starts and reaps processes, and does nothing else.
 *
 *     cc -O2 -pthread -o target/spawn-loop src/bench/spawn-loop.c
 *     spawn-loop THREADS EXECUTABLE < one-argument-per-line
 */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

static void *work(void *executable) {
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        pid_t pid;
        int status;
        int error = posix_spawn(&pid, executable, NULL, NULL, (char *[]){executable, line, NULL}, environ);
        if (error || waitpid(pid, &status, 0) < 0 || status != 0) {
            fprintf(stderr, "spawn-loop: %s: %s\n", (char *)executable, error ? strerror(error) : "failed");
            exit(1);
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    int count = argc == 3 ? atoi(argv[1]) : 0;
    if (count < 1 || count > 4096) {
        fputs("usage: spawn-loop THREADS EXECUTABLE < arguments\n", stderr);
        return 2;
    }
    pthread_t threads[count];
    for (int i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, work, argv[2])) {
            fputs("spawn-loop: cannot start a thread\n", stderr);
            return 1;
        }
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    return 0;
}
