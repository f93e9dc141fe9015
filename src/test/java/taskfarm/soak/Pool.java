package taskfarm.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import taskfarm.e2e.Farm.Running;

/** A master on one host, and an agent on each of the others. */
final class Pool {
    static final int WORKERS_ON_A_HOST = 3;
    static final String RUN = "jobs.txt ./job --pack-logs --quiet --resume --host-timeout 4s -j " + WORKERS_ON_A_HOST;

    private final Site site;
    private final Map<String, Running> agents = new HashMap<>();
    private String masterHost;
    private Running master;
    private int mastersBefore;

    Pool(Site site) {
        this.site = site;
    }

    void startMaster(String host) {
        mastersBefore = site.folder.latestMaster();
        masterHost = host;
        master = site.start(host, RUN + " --stay");
    }

    String masterHost() {
        return masterHost;
    }

    Running on(String host) {
        return host.equals(masterHost) ? master : agents.get(host);
    }

    /** No master ends unless a fault ends it. */
    void checkMaster() {
        assertThat(master.process().isAlive())
                .as(() -> "the master is alive; its stderr:\n" + master.err())
                .isTrue();
    }

    /** Starts an agent wherever there is none. */
    void fillUp() {
        checkMaster();
        for (String host : Site.HOSTS) {
            Running agent = on(host);
            if ((agent == null || !agent.process().isAlive()) && site.folder.latestMaster() > mastersBefore) {
                agents.put(host, site.start(host, "join jobs.txt -j " + WORKERS_ON_A_HOST));
            }
        }
    }
}
