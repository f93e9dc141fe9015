package taskfarm.schedule;

import taskfarm.job.Attempt;

/** An attempt under way, with what the planner must remember of it. */
final class Running {
    final Attempt attempt;
    final Choice choice;
    final Member member;
    /** The index of its worker among the host's. */
    final int place;
    /** Whether it tests a host that keeps failing, so that a failure is not the job's. */
    boolean probe;
    /** Whether it has been told to stop. */
    boolean stopping;

    Running(Attempt attempt, Choice choice, Member member, int place) {
        this.attempt = attempt;
        this.choice = choice;
        this.member = member;
        this.place = place;
    }

    JobRecord record() {
        return choice.waiting().record;
    }
}
