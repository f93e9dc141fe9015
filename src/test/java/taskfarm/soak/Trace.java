package taskfarm.soak;

/**
 * A line of the record that the jobs keep. All hosts append to one file through one kernel, so the order of the lines
 * is the order in time.
 *
 * @param job the number on the job's own line, which is also its serial
 */
record Trace(Kind kind, int job, int attempt, String host) {
    enum Kind {
        START,
        /** A long job is still at work. */
        BEAT,
        /** A long job found its lock taken: a process of another attempt is alive. */
        CLASH,
        END
    }

    /** The arguments are its number and, for a long job, the round whose end it waits for. */
    static final String JOB = """
            #!/bin/sh
            read -r host </proc/sys/kernel/hostname
            me="$1 $SCHEDULER_ATTEMPT $host"
            echo "START $me" >>record
            if [ -n "$2" ]; then
                exec 9>"gates/lock-$1"
                flock -n 9 || echo "CLASH $me" >>record
                setsid sleep 3600 &
                until [ -e "gates/round-$2" ] && [ ! -e "gates/keep-$1" ]; do
                    echo "BEAT $me" >>record
                    sleep 0.2
                done
                kill -KILL $!
                wait
            fi 2>/dev/null
            echo "END $me" >>record
            """;

    static Trace parse(String line) {
        String[] words = line.split(" ");
        return new Trace(Kind.valueOf(words[0]), Integer.parseInt(words[1]), Integer.parseInt(words[2]), words[3]);
    }
}
