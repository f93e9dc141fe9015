package taskfarm.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import taskfarm.agent.Agent;
import taskfarm.agent.AgentConfig;
import taskfarm.agent.AgentProcess;
import taskfarm.agent.HostShare;
import taskfarm.mpj.LocalWorld;
import taskfarm.mpj.MpiWorld;
import taskfarm.mpj.SiteWorld;
import taskfarm.os.ThisProcess;

/** Where MPJ Express's own starter enters, once for each rank. */
public final class SiteLaunch {
    private SiteLaunch() {}

    public static void main(String[] args) {
        if (!SiteWorld.started(args)) {
            Main.main(args);
            return;
        }
        Main.takeOverStreams();
        Main.exit(Main.statusOf(() -> run(new SiteWorld(args))));
    }

    private static int run(SiteWorld world) {
        if (world.isMaster()) {
            return master(world, ThisProcess.arguments(world.arguments().toArray(new String[0])));
        }
        Console.stopWaitingForReaders();
        Map<String, String> environment = ThisProcess.environment();
        AgentConfig config = new HostShare("", 0, 1).config(environment, environment, null, true, Console.TERMINAL);
        if (!world.inOneJvm()) {
            return AgentProcess.work(world.linkTo(0), config, Console.TERMINAL);
        }
        new Agent(world.linkTo(0), config, null).run();
        // The JVM is the master's too, and ends when the master says.
        while (true) {
            LockSupport.park();
        }
    }

    private static int master(SiteWorld world, List<String> words) {
        Object subcommand = words.isEmpty() ? null : Subcommands.of(words.get(0), () -> words);
        if (subcommand != null) {
            return Commands.execute(subcommand, "scheduler " + words.get(0), words.subList(1, words.size()));
        }
        if (world.agents() > 0) {
            return Commands.execute(new RunCommand(new MpiWorld.Site(world)), "scheduler", words);
        }
        List<String> oneWorker = new ArrayList<>(List.of("-np", "1"));
        oneWorker.addAll(words);
        MpiWorld ranks = new MpiWorld.Own(LocalWorld.startIsolated(), world.inOneJvm());
        return Commands.execute(new RunCommand(ranks), "scheduler", oneWorker);
    }
}
