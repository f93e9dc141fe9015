package taskfarm.soak;

/**
 * A line of the record that the jobs keep. All hosts append to one file through one kernel, so the order of the lines
 * is the order in time.
 *
 * @param job the number on the job's own line, which is also its line number and its serial
 * @param host the first, for an MPI job
 * @param token drawn by each execution, as a job that ran ahead of a dead master runs again under the same number
 */
record Trace(Kind kind, int job, int attempt, String host, String token) {
    enum Kind {
        START,
        /** A long job is still at work. */
        BEAT,
        /** A long job found its lock taken: a process of another attempt is alive. */
        CLASH,
        /** One rank of an MPI job has started. */
        RANK,
        END,
        /** The user has been told that the job is cancelled. The test writes this and the following kinds. */
        CANCEL,
        /** The user is about to lift the cancellation, by {@code retry} or {@code --resume}. */
        RETRY,
        /** The user is about to ask that the job's success be repeated. */
        REDO;

        boolean isRequest() {
            return this == CANCEL || this == RETRY || this == REDO;
        }

        /** Whether the job writes such a line to its stdout too. */
        boolean isPrinted() {
            return this == START || this == BEAT || this == END;
        }
    }

    /**
     * The arguments are its number, the round whose end it waits for or else 0, and any file that it makes. An MPI job
     * leaves the waiting to its ranks, so that a rank that outlives its attempt shows in the record.
     */
    static final String JOB = """
            #!/bin/sh
            say() {
                echo "$1 $me" >>record
                echo "$1 $me"
            }
            hold() {
                until [ "$2" = 0 ] || { [ -e "gates/round-$2" ] && [ ! -e "gates/keep-$1" ]; }; do
                    say BEAT
                    sleep 0.2
                done
            }
            if [ "$1" = rank ]; then
                me=$2
                echo "RANK $me" >>record
                hold "$3" "$4"
                exit 0
            fi
            read -r host </proc/sys/kernel/hostname
            read -r token </proc/sys/kernel/random/uuid
            me="$1 $SCHEDULER_ATTEMPT $host ${token##*-}"
            round=${2:-0}
            say START
            if [ "$round" != 0 ]; then
                exec 9>"gates/lock-$1"
                flock -n 9 || echo "CLASH $me" >>record
                setsid sleep 3600 &
            fi
            if [ -n "$SCHEDULER_RANKS" ]; then
                mpirun "$0" rank "$me" "$1" "$round" </dev/null || exit
            else
                hold "$1" "$round"
            fi
            if [ "$round" != 0 ]; then
                kill -KILL $!
                wait
            fi 2>/dev/null
            [ -z "$3" ] || echo "$me" >"$3"
            say END
            """;

    static Trace request(Kind kind, int job) {
        return new Trace(kind, job, 0, "user", "-");
    }

    static Trace parse(String line) {
        String[] words = line.split(" ");
        return new Trace(
                Kind.valueOf(words[0]), Integer.parseInt(words[1]), Integer.parseInt(words[2]), words[3], words[4]);
    }

    String line() {
        return kind + " " + job + " " + attempt + " " + host + " " + token + "\n";
    }
}
