package taskfarm.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static taskfarm.cluster.Witness.HOLD;
import static taskfarm.cluster.Witness.eachOf;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import taskfarm.e2e.Farm;
import taskfarm.e2e.Farm.Running;

/** The end of an allocation, foreseen or not. */
class WalltimeIT extends OnCluster {
    private static final String LIE = "trap 'exit 0' TERM";

    @Test
    void scancelInterruptsJobsWhetherTheyDieOrExitWithZero() {
        jobs.write(5, "", "");
        jobs.script("if (($1 % 2)); then " + LIE + "; fi", HOLD);
        Batch batch = sbatch("-N2 --ntasks-per-node=2 -w n1,n2", RUN);
        jobs.awaitStarts(4);

        ask("head", "scancel " + batch.id());

        assertThat(exited(143, batch.finish()).err()).contains("--resume");
        assertThat(farm.column("state")).contains("interrupted").isSubsetOf("interrupted", "pending");
        awaitNothingLeft("n1", "n2");
        jobs.release();
        exited(0, run("n3", RUN + " --resume"));
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(5));
    }

    @Test
    void soItDoesWhereTheMasterIsOutsideAndGetsNoSignal() {
        jobs.write(4, "", "");
        jobs.script(LIE, HOLD);
        // salloc hangs up on its command when the allocation goes; a command typed in its shell is left alone.
        farm.script("shell", "trap : HUP TERM; setsid -w " + RUN + " 2>err; echo $? >status");
        salloc("-N2 --ntasks-per-node=2", "./shell");
        jobs.awaitStarts(4);

        ask("head", "scancel $(squeue -h -o %A)");

        farm.awaitFile("status");
        assertThat(farm.read("status").strip()).as(farm.read("err")).isEqualTo("70");
        assertThat(farm.column("state")).containsOnly("interrupted");
    }

    @Test
    void theJobsOfACancelledAllocationThatHadJoinedRunAgain() {
        jobs.write(3, "", "");
        jobs.script(LIE, HOLD);
        Running run = start("head", RUN + " -j 1");
        jobs.awaitStarts(1);
        Batch lent = sbatch("-N2 -w n1,n2", "scheduler join jobs.txt");
        jobs.awaitStarts(3);

        ask("head", "scancel " + lent.id());

        exited(143, lent.finish());
        awaitNothingLeft("n1", "n2");
        jobs.release();
        exited(0, run.finish());
        assertThat(jobs.ends()).containsExactlyInAnyOrderElementsOf(eachOf(3));
    }

    @Test
    void aSuccessJustBeforeTheFarmsOwnTermIsWithdrawn() {
        jobs.write(3, "", "");
        // The third job starts once the master has recorded a success. Then the job on n1 gives the master its TERM.
        String relay = "(($1 < 3)) || touch third; if [[ $host == n1 ]]; then hold third; kill -TERM $PPID; fi; ";
        jobs.script("echo $$ >$1.pid; " + LIE, relay + HOLD);
        Batch batch = sbatch("-N2 -w n1,n2", RUN);
        jobs.awaitStarts(2);

        ask("n2", "kill -TERM $(cat " + jobs.firstOn("n2").job() + ".pid)");

        exited(143, batch.finish());
        assertThat(farm.column("state")).containsOnly("interrupted");
    }

    @Test
    void theEndIsLearnedFromSlurmAndAJobThatCannotFinishIsLeft() {
        jobs.script("", "echo $SCHEDULER_DEADLINE; " + HOLD);
        farm.write("jobs.txt", ". 1\n. 2\n. 3 time=1h\n");
        Batch batch = sbatch("-N2 -w n1,n2 --time=10", "SLURM_TIME_FORMAT=%s squeue -h -o %e >end; " + RUN);
        jobs.awaitStarts(2);
        jobs.release();

        assertThat(exited(75, batch.finish()).err()).contains("too little time");
        assertThat(farm.column("state")).containsExactly("succeeded", "succeeded", "pending");
        assertThat(List.of(farm.read("1.slog"), farm.read("2.slog"))).containsOnly(farm.read("end"));
    }

    @Test
    void aRaisedLimitIsUsedEvenWhereTheFarmWasSuspendedPastTheFirstEnd() {
        String update = "scontrol update JobId=$SLURM_JOB_ID ";
        String raise = "(($1 > 1)) || { " + update + "TimeLimit=10; scontrol suspend $SLURM_JOB_ID; }; ";
        jobs.write(2, "", "echo $SCHEDULER_DEADLINE; " + raise + HOLD);
        // The short limit counts from the farm's first question, however long it took to get there.
        farm.script("squeue", "rm \"$0\"; " + update + "EndTime=now+20; exec /usr/bin/squeue \"$@\"");
        Batch batch = sbatch("-n1 --time=5", "PATH=$PWD:$PATH " + RUN + " --grace 1s");

        Farm.until("it is suspended", () -> ask("head", "squeue -h -o %T").equals("SUSPENDED"));
        long first = Long.parseLong(farm.read("1.slog").strip());
        Farm.until("the first end has passed", () -> Instant.now().getEpochSecond() > first);
        ask("head", "scontrol resume " + batch.id());

        Farm.until("the farm has asked", () -> batch.err().contains("the allocation now ends at"));
        jobs.release();
        exited(0, batch.finish());
        assertThat(jobs.starts()).hasSize(2);
        assertThat(Long.parseLong(farm.read("2.slog").strip())).isGreaterThan(first + 500);
    }

    @Test
    void aLimitThatIsLoweredStopsTheJobsBeforeSlurmDoes() {
        String earlier = "$(date -d @$((SCHEDULER_DEADLINE - 15)) +%FT%T)";
        jobs.write(1, "", "scontrol update JobId=$SLURM_JOB_ID EndTime=" + earlier + "; " + HOLD);
        // The farm asks when half of its time has gone. The grace shortens that wait.
        Batch batch = sbatch("-n1 --time=1", RUN + " --grace 27s");

        assertThat(exited(75, batch.finish()).err()).contains("the allocation now ends at", "the allocation ran out");
    }

    @Test
    void aCheckpointingJobFinishesAcrossRunsAndAnotherIsInterrupted() {
        String save = "trap 'echo saved; echo >>saves; exit 75' USR1; " + LIE;
        jobs.script("touch saves; " + save, "echo begun; (($(wc -l <saves) == 2)) || hold never");
        farm.write("jobs.txt", ". long checkpoint=USR1 time=1d host=n2\n. plain\n");
        String line = RUN + " --resume --walltime 6s --grace 1s";

        // On a busy machine a run may be over before n2 is at work, so the runs are not counted.
        Farm.until("two checkpoints are saved", () -> {
            assertThat(exited(75, sbatch("-N2 -w n1,n2", line).finish()).err()).contains("the allocation ran out");
            return farm.read("saves").length() == 2;
        });
        assertThat(farm.column("state")).containsExactly("interrupted", "interrupted");
        exited(0, sbatch("-N2 -w n1,n2", RUN + " --resume").finish());
        assertThat(farm.read("long.slog")).isEqualTo("begun\nsaved\nbegun\nsaved\nbegun\n");
        assertThat(jobs.ends()).containsExactlyInAnyOrder("long", "plain");
    }

    @Test
    void theShippedScriptRequeuesItselfAndResumesItsOwnRun() {
        jobs.script("", "");
        // A list that the job can't finish in its first start: the limit is then raised.
        farm.write("jobs.txt", ". 1\n. 2 time=1h\n");
        String script = Farm.HOME + "/slurm/requeue.sbatch";
        String id = ask("head", "sbatch --parsable --time=10 " + script + " jobs.txt ./job");

        restartRequeued(id, "TimeLimit=600");

        Farm.until("it has ended", () -> ask("head", "squeue -h").isEmpty());
        assertThat(farm.read("slurm-" + id + ".out")).contains("too little time", "resuming");
        assertThat(ask("head", "scontrol show job " + id)).contains("JobState=COMPLETED");
        assertThat(jobs.ends()).containsExactly("1", "2");
    }

    @Test
    void aRequeuedJobDoesNotResumeTheGenerationOfAnother() {
        jobs.write(2, "", HOLD);
        Batch batch = sbatch("-n1 --requeue", RUN);
        jobs.awaitStarts(1);
        ask("head", "scontrol requeue " + batch.id());
        exited(143, batch.finish());
        farm.bash("rm " + batch.name() + ".status");
        jobs.release();
        Running other = start("head", RUN);
        exited(0, other.finish());

        restartRequeued(batch.id(), "");

        assertThat(exited(0, batch.finish()).err()).doesNotContain("resuming");
        assertThat(jobs.ends()).containsExactlyInAnyOrder("1", "2", "1", "2");
    }

    /** SLURM would wait two minutes. */
    private void restartRequeued(String id, String changes) {
        Farm.until("it is queued again", () -> cluster.on("head", "scontrol", "show", "job", id)
                .stdout()
                .matches("(?s).*JobState=PENDING.*Restarts=1.*"));
        ask("head", "scontrol update JobId=" + id + " StartTime=now+2 " + changes);
    }
}
