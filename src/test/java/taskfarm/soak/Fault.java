package taskfarm.soak;

/** What the soak does to a run. A soak of N faults takes the first N, again from the top, and shuffles them. */
enum Fault {
    KILL_AGENT(false),
    KILL_MASTER(true),
    POWER_OFF_AGENT(false),
    FREEZE_AGENT(false),
    CUT_OFF_AGENT(false),
    FILL_DISK(true),
    POWER_OFF_MASTER(true),
    FREEZE_MASTER(true),
    CUT_OFF_MASTER(false),
    /** The agent, its guardian and its jobs all stand still, and wake after the jobs have been given to others. */
    FREEZE_HOST(false),
    TERMINATE_MASTER(true);

    /** Whether the job that is to be caught runs on the master's host, and not on an agent's. */
    final boolean atMaster;

    Fault(boolean atMaster) {
        this.atMaster = atMaster;
    }
}
